/* sprio: what the priority of each waiting job is made of. */

#include <inttypes.h>
#include <stdlib.h>

#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/program.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/tables.h"

#define USUAL_FORMAT "%.15i %9r %.10Y %.10S %.10A %.10F %.10Q"
#define LONG_FORMAT "%.15i %9r %.8u %.10Y %.10S %.10A %.10B %.10F %.10J %.10P %.10Q %.11N %.20T"
#define NORMAL_FORMAT "%.15i %9r %10y %10a %10f %10q"
#define LONG_NORMAL_FORMAT "%.15i %9r %.8u %10y %10a %10b %10f %10j %10p %10q %20t"

struct sprio {
    struct selection selection;
    struct listing listing;
    bool long_form, normalised, weights;
    struct printout printout;
};

/* A row with no job is that of the weights. */
static void show_id(const struct row *row, struct buf *out)
{
    if (row->job)
        job_id(row, out);
    else
        buf_add_text(out, "Weights");
}

#define OF_JOB(type, name, value, otherwise) \
    static type name(const struct row *row) \
    { \
        return row->job ? (value) : (otherwise); \
    }

OF_JOB(int64_t, number, row->job->id, 0)
OF_JOB(int64_t, family, job_family_number(row), 0)
OF_JOB(int64_t, priority, job_priority(row), UNSET)
OF_JOB(int64_t, account_points, row->job->factors.account, 1)
OF_JOB(int64_t, share_points, row->job->factors.fair_share,
       row->reply->settings.sched.fairshare_weight)
OF_JOB(int64_t, qos_points, row->job->factors.qos, row->reply->settings.sched.qos_weight)
OF_JOB(int64_t, share_factor, row->job->factors.fair_share_factor, UNSET)
OF_JOB(int64_t, qos_factor, row->job->factors.qos_factor, UNSET)

#define TEXT_OF_JOB(name, call) \
    static void name(const struct row *row, struct buf *out) \
    { \
        if (row->job) \
            (call); \
    }

TEXT_OF_JOB(show_partition, job_partition(row, out))
TEXT_OF_JOB(show_user, buf_add_text(out, row->job->owner.user))
TEXT_OF_JOB(show_account, buf_add_text(out, row->job->account))
TEXT_OF_JOB(show_qos, buf_add_text(out, row->job->qos))
TEXT_OF_JOB(show_nice, job_nice(row, out))

/* What is left, so that the columns add up: every job's base, and this one's own priority. */
static void show_site(const struct row *row, struct buf *out)
{
    int64_t rest = 1;
    if (row->job)
        rest = priority(row) + row->job->nice - share_points(row) - qos_points(row) -
               account_points(row);
    buf_printf(out, "%" PRId64, rest);
}

static void style_factor(int64_t factor, struct buf *out)
{
    buf_printf(out, "%.7f", (double)factor / FLOAT_UNIT);
}

static void style_priority_fraction(int64_t points, struct buf *out)
{
    buf_printf(out, "%.8f", (double)points / UINT32_MAX);
}

/* Age, size and partition bring no points: they order jobs in other ways. */
static const struct field fields[] = {
    {'i', "jobid", "JOBID", .text = show_id, .number = number, .help = "the job"},
    {'r', "partition", "PARTITION", .text = show_partition, .help = "its partition"},
    {'u', "user", "USER", .text = show_user, .help = "its owner"},
    {'o', "account", "ACCOUNT", .text = show_account, .help = "its account"},
    {'n', "qosname", "QOSNAME", .text = show_qos, .help = "its QoS"},
    {'c', "cluster", "CLUSTER", .text = row_cluster, .help = "the cluster's name"},
    {'Y', "priority", "PRIORITY", .number = priority, .help = "its priority"},
    {'y', "prioritynorm", "PRIORITY", .number = priority, .style = style_priority_fraction,
     .help = "the same, as a fraction of the highest possible"},
    {'S', "site", "SITE", .text = show_site, .help = "10000, plus its PBS priority"},
    {'N', "nice", "NICE", .text = show_nice, .help = "what is taken off"},
    {'B', "assoc", "ASSOC", .number = account_points, .help = "points from its account"},
    {'b', "assocnorm", "ASSOC", .number = account_points,
     .help = "the same, since those have no weight"},
    {'F', "fairshare", "FAIRSHARE", .number = share_points, .help = "points from fair share"},
    {'f', "fairsharenorm", "FAIRSHARE", .number = share_factor, .style = style_factor,
     .help = "its fair-share factor"},
    {'Q', "qos", "QOS", .number = qos_points, .help = "points from its QoS"},
    {'q', "qosnorm", "QOS", .number = qos_factor, .style = style_factor,
     .help = "its QoS's priority, as a fraction of the highest"},
    {'A', "age", "AGE", .absent = "0", .help = "equal jobs go by age, which brings no points"},
    {'a', "agenorm", "AGE", .absent = "0.0000000", .help = "the same"},
    {'J', "jobsize", "JOBSIZE", .absent = "0",
     .help = "the scheduler's size_weight counts size as age"},
    {'j', "jobsizenorm", "JOBSIZE", .absent = "0.0000000", .help = "the same"},
    {'P', "partitionprio", "PARTITION", .absent = "0",
     .help = "a partition's tier goes before all points"},
    {'p', "partitionnorm", "PARTITION", .absent = "0.0000000", .help = "the same"},
    {'T', "tres", "TRES", .help = "resources bring no points"},
    {'t', "tresnorm", "TRES", .help = "the same"},
    {'#', .number = family}, /* only breaks ties */
};
static const struct field_table table = {fields, COUNT_OF(fields) - 1};
static const struct field_table sort_table = {fields, COUNT_OF(fields)};

static bool add_jobs(void *names, const char *value, struct error *err)
{
    return job_names_parse(value, names, err) ||
           FAIL(err, ERR_BAD_VALUE, "Invalid job id: %s", err->text);
}

static bool add_owners(void *uids, const char *value, struct error *err)
{
    return users_parse(value, uids, err) || FAIL(err, ERR_BAD_USER, "Invalid user: %s", err->text);
}

#define OWN(field) offsetof(struct sprio, field)
#define FLAG(field) OPTION_SETS_FLAG(struct sprio, field), NULL

static const struct option_def defs[] = {
    {'o', "format", OPTION_VALUE, listing_set_letters, OWN(listing), "'%i %Y %F'",
     "the fields, by letter", "SPRIO_FORMAT"},
    {'j', "jobs", OPTION_VALUE, add_jobs, OWN(selection.jobs), "12,13", "these jobs"},
    {'l', "long", FLAG(long_form), "show every factor"},
    {'h', "noheader", FLAG(listing.no_header), "print no titles"},
    {'n', "norm", FLAG(normalised), "show the factors before their weights"},
    {'p', "partition", OPTION_SETS_LIST(struct sprio, selection.partitions), "workq",
     "jobs in these partitions"},
    {'S', "sort", OPTION_SETS_TEXT(struct sprio, listing.sort), "-Y", "the fields to sort by"},
    {'u', "user", OPTION_VALUE, add_owners, OWN(selection.uids), "root", "jobs of these users"},
    {0, "users", OPTION_VALUE, add_owners, OWN(selection.uids), "root"},
    {'w', "weights", FLAG(weights), "show the weights"},
    PROGRAM_ROWS(0),
    FEDERATION_ROWS("SPRIO"),
    SIBLING_ROW("SPRIO"),
    VERBOSE_ROW,
};

static const struct option_table sprio_options = OPTION_TABLE(defs);

static void list_fields(struct entries *entries)
{
    fields_describe(&table, entries);
}

static const struct topic topics[] = {
    {"Fields", "-o takes text with %[.][WIDTH]LETTER in it.", .list = list_fields},
    {0},
};

static const char *const differences[] = {
    "SITE has every job's base of 10000, so that the columns add up to the priority.",
    NULL,
};

const struct manual sprio_manual = {
    .usage = "[OPTION...]",
    .about = "Shows what the priority of each waiting job is made of.",
    .example = "sprio -l -S -Y",
    .options = &sprio_options,
    .topics = topics,
    .differences = differences,
};

static void add_rows(const struct sprio *sprio, struct row row, struct rows *rows)
{
    if (row_status(&row) == STATUS_PENDING && row.job->eligible &&
        selection_has(&sprio->selection, &row))
        selection_add_rows(&sprio->selection, row, false, rows);
}

static void take_job(void *state, const struct job *job, const struct reply *reply)
{
    struct sprio *sprio = state;
    struct rows rows = {0};
    add_rows(sprio, job_row(reply, job), &rows);
    printout_add(&sprio->printout, &rows);
    VEC_FREE(&rows);
}

/* The reply has the jobs that take_job() has not had. */
static void print(struct sprio *sprio, const struct reply *reply, struct layout *layout,
                  bool can_sort)
{
    struct rows rows = {0};
    if (sprio->weights)
        VEC_ADD(&rows)->reply = reply;
    VEC_EACH (job, &reply->jobs)
        add_rows(sprio, job_row(reply, job), &rows);
    layout_fit(layout, &rows);
    printout_add(&sprio->printout, &rows);
    if (!sprio->printout.ends.count &&
        (sprio->selection.jobs.count || sprio->selection.uids.count)) {
        puts("Unable to find jobs matching user/id(s) specified");
    } else if (can_sort) {
        listing_print(&sprio->listing, layout, &(struct rows){0}, reply->now);
        printout_print(&sprio->printout);
    }
    VEC_FREE(&rows);
}

static int list(struct sprio *sprio)
{
    static const char *const formats[2][2] = {{USUAL_FORMAT, LONG_FORMAT},
                                              {NORMAL_FORMAT, LONG_NORMAL_FORMAT}};
    struct layout layout = {0};
    struct reply reply;
    char *keys = text_format("%s,#", text_or(sprio->listing.sort, "i"));
    listing_layout(&sprio->listing, &table,
                   formats[sprio->normalised && !sprio->weights][sprio->long_form], &layout);
    sprio->printout.layout = &layout;
    sprio->selection.take = layout_grows(&layout) ? NULL : take_job;
    sprio->selection.taker = sprio;
    bool can_sort = ranking_start(&sprio->printout.ranking, &sort_table, keys);
    int status = !can_sort;
    if (sprio->weights ? client_list_cluster(false, &reply)
                       : selection_fetch(&sprio->selection, UNSET, &reply))
        print(sprio, &reply, &layout, can_sort);
    else
        status = complain_of_refusal("sprio: error: ", &reply.error);
    reply_free(&reply);
    printout_free(&sprio->printout);
    layout_free(&layout);
    free(keys);
    return status;
}

int sprio_main(int argc, char **argv)
{
    struct sprio sprio = {0};
    int status = program_start(&sprio_manual, argv, &sprio, NULL);
    if (status == GO_ON)
        status = list(&sprio);
    selection_free(&sprio.selection);
    listing_free(&sprio.listing);
    return status;
}

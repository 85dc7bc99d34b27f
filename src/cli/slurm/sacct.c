/* sacct: lists jobs, finished or not, with what they used. */

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/layout.h"
#include "cli/slurm/program.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

#define USUAL_FIELDS "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF_FIELDS "JobID,State,ExitCode"
#define LONG_FIELDS \
    "JobID,JobIDRaw,JobName,Partition,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MinCPU,AveCPU,NTasks," \
    "AllocCPUS,Elapsed,State,ExitCode,ReqMem,ReqTRES,AllocTRES"

enum { WIDEST = 10000, NAMES_IN_A_LINE = 4 };

struct sacct {
    struct selection selection;
    struct strings fields;
    unsigned statuses; /* tested against the period, so not part of the selection */
    int64_t start;     /* the period; UNSET until it is given or settled */
    int64_t end;
    char *delimiter;
    bool all_users;
    bool no_steps;
    bool duplicates;
    bool no_header;
    bool parsable;
    bool parsable_to_end; /* with a delimiter after the last field too */
    bool list_fields;
};

static bool add_jobs(void *names, const char *value, struct error *err)
{
    return job_names_parse(value, names, err) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, AS_FATAL, "Bad job/step specified: %s", err->text);
}

static bool add_states(void *statuses, const char *value, struct error *err)
{
    return statuses_parse(value, statuses, err) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, AS_FATAL, "unrecognized job state value '%s'", err->text);
}

static bool add_users(void *uids, const char *value, struct error *err)
{
    return users_parse(value, uids, err) ||
           FAIL(err, ERR_BAD_USER, "Invalid user id: %s", err->text);
}

static bool set_date(void *when, const char *value, struct error *err)
{
    return date_parse(value, DATE_TODAY, when) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, AS_BARE, "Invalid time specification (pos=0): %.80s",
                      value);
}

static bool add_brief(void *fields, const char *value, struct error *err)
{
    return option_add_list(fields, BRIEF_FIELDS, err);
}

static bool add_long(void *fields, const char *value, struct error *err)
{
    return option_add_list(fields, LONG_FIELDS, err);
}

static bool set_unit(void *state, const char *value, struct error *err)
{
    if (value && !(*value && strchr("KMGTPkmgtp", *value)))
        return FAIL(err, ERR_BAD_VALUE, "Invalid unit type '%.1s'. Possible options are 'KMGTP'",
                    value);
    sacct_set_unit((char)(value ? toupper((unsigned char)*value) : UNIT_STORED));
    return true;
}

#define OWN(field) offsetof(struct sacct, field)
#define FLAG(field) OPTION_SETS_FLAG(struct sacct, field), NULL
#define LIST(field) OPTION_SETS_LIST(struct sacct, field)

static const struct option_def defs[] = {
    {'A', "accounts", LIST(selection.accounts), "proj", "jobs of these accounts"},
    {'X', "allocations", FLAG(no_steps), "leave out the steps"},
    {'a', "allusers", FLAG(all_users), "everyone's jobs"},
    {'b', "brief", OPTION_FLAG, add_brief, OWN(fields), NULL, "show " BRIEF_FIELDS},
    {0, "delimiter", OPTION_SETS_TEXT(struct sacct, delimiter), ",",
     "for -p and -P, in place of |"},
    {'D', "duplicates", FLAG(duplicates), "the earlier runs of requeued jobs too"},
    {'E', "endtime", OPTION_VALUE, set_date, OWN(end), "now", "the end of the period"},
    {'o', "format", LIST(fields), "JobID,State%20", "the fields, each perhaps with a width"},
    {0, "fields", LIST(fields), "JobID,State%20"},
    {'e', "helpformat", FLAG(list_fields), "list the fields"},
    {'j', "jobs", OPTION_VALUE, add_jobs, OWN(selection.jobs), "12,13.batch", "these jobs"},
    {'l', "long", OPTION_FLAG, add_long, OWN(fields), NULL, "show what the jobs used"},
    {0, "name", LIST(selection.names), "solver", "jobs with these names"},
    {0, "noconvert", OPTION_FLAG, set_unit, 0, NULL, "show sizes in the units that Slurm stores"},
    {'N', "nodelist", OPTION_VALUE, set_hosts, OWN(selection.hosts), "node[1-2]",
     "jobs that ran on these nodes"},
    {'n', "noheader", FLAG(no_header), "print no titles"},
    {'p', "parsable", FLAG(parsable_to_end), "end each field with |"},
    {'P', "parsable2", FLAG(parsable), "put | between the fields"},
    {'r', "partition", LIST(selection.partitions), "workq", "jobs in these partitions"},
    {'q', "qos", LIST(selection.qos), "normal", "jobs with these QOS"},
    {'S', "starttime", OPTION_VALUE, set_date, OWN(start), "now-2days", "the start of the period"},
    {'s', "state", OPTION_VALUE, add_states, OWN(statuses), "F,TO",
     "jobs in these states during the period"},
    {0, "units", OPTION_VALUE, set_unit, 0, "G", "show sizes in this unit"},
    {'u', "user", OPTION_VALUE, add_users, OWN(selection.uids), "root", "jobs of these users"},
    {0, "uid", OPTION_VALUE, add_users, OWN(selection.uids), "0"},
    {'W', "wckeys", LIST(selection.wckeys), "key", "jobs with these keys"},
    PROGRAM_ROWS('h'),
    {'L', "allclusters", OPTION_FLAG, option_already_so},
    {0, "local", OPTION_FLAG, option_already_so},
    {'B', "batch-script", OPTION_FLAG, option_refuse},
    {'C', "constraints", OPTION_VALUE, option_refuse},
    {'g', "group", OPTION_VALUE, option_refuse},
    {0, "json", OPTION_FLAG, option_refuse},
    {'I', "ncpus", OPTION_VALUE, option_refuse},
    {'i', "nnodes", OPTION_VALUE, option_refuse},
    {'T', "truncate", OPTION_FLAG, option_refuse},
    {'v', "verbose", OPTION_FLAG},
};

static const struct program program = {"[OPTION...]", OPTION_TABLE(defs), OPTIONS_ANYWHERE, 1};

static int print_field_names(void)
{
    for (size_t i = 1; i <= sacct_fields.count; i++)
        printf("%-19s%c", sacct_fields.fields[i - 1].name,
               i % NAMES_IN_A_LINE && i < sacct_fields.count ? ' ' : '\n');
    return 0;
}

static bool is_parsable(const struct sacct *sacct)
{
    return sacct->parsable || sacct->parsable_to_end;
}

static void add_column(const struct sacct *sacct, const struct field *field, int64_t width,
                       struct layout *layout)
{
    *VEC_ADD(layout) = (struct column){
        .field = field,
        .width = is_parsable(sacct) ? 0 : (size_t)MIN_OF(imaxabs(width), WIDEST),
        .right = width > 0,
        .suffix = text_copy(is_parsable(sacct) ? text_or(sacct->delimiter, "|") : " "),
    };
}

/* NAME[%[-]WIDTH], or ALL. */
static bool add_columns(const struct sacct *sacct, char *word, struct layout *layout)
{
    char *percent = strchr(word, '%');
    int64_t width = 0;
    if (percent) {
        *percent = '\0';
        number_parse(percent + 1, &width);
    }
    word += strspn(word, " \t\n");
    bool all = strcasecmp(word, "all") == 0;
    const struct field *named = field_by_name(&sacct_fields, word);
    FIELD_EACH (field, &sacct_fields)
        if (all || field == named)
            add_column(sacct, field, width ? width : field->width, layout);
    if (!named) {
        complain("Invalid field requested: \"%s\"", word);
        field_suggest(&sacct_fields, word);
    }
    return named;
}

static bool make_layout(struct sacct *sacct, struct layout *layout)
{
    struct error never;
    if (!sacct->fields.count)
        option_add_list(&sacct->fields, text_or(getenv("SACCT_FORMAT"), ""), &never);
    if (!sacct->fields.count)
        option_add_list(&sacct->fields, USUAL_FIELDS, &never);
    VEC_EACH (word, &sacct->fields)
        if (!add_columns(sacct, *word, layout))
            return false;
    if (sacct->parsable && layout->count)
        text_set(&layout->items[layout->count - 1].suffix, NULL);
    layout->marks_cuts = true;
    return true;
}

/* With no start, the period is all of history for named jobs, this moment for states, and otherwise
 * today. States and a start alone mean that one moment. */
static void settle_defaults(struct sacct *sacct)
{
    struct selection *selection = &sacct->selection;
    if (sacct->end == UNSET)
        sacct->end = sacct->statuses && sacct->start != UNSET ? sacct->start : INT64_MAX;
    if (sacct->start == UNSET && selection->jobs.count)
        sacct->start = 0;
    else if (sacct->start == UNSET && sacct->statuses)
        sacct->start = MIN_OF(time(NULL) + 1, sacct->end);
    else if (sacct->start == UNSET)
        date_parse("today", DATE_TODAY, &sacct->start);
    selection->with_repeats = sacct->duplicates;
    if (sacct->all_users)
        selection->uids.count = 0;
    else if (!selection->uids.count && !selection->jobs.count && getuid() != 0)
        *VEC_ADD(&selection->uids) = getuid();
}

/* `until` is 0 while it goes on. */
static bool overlaps(const struct sacct *sacct, int64_t from, int64_t until)
{
    return from && from <= sacct->end && (!until || until >= sacct->start);
}

static bool is_in_period(const struct sacct *sacct, const struct row *row)
{
    const struct run *run = row->run;
    unsigned met = 0;
    if (!sacct->statuses)
        return overlaps(sacct, row->job->submitted, run->ended);
    if (overlaps(sacct, row->job->submitted, run->started ? run->started : run->ended))
        met |= STATUS_BIT(STATUS_PENDING);
    if (overlaps(sacct, run->started, run->ended))
        met |= STATUS_BIT(STATUS_RUNNING);
    if (overlaps(sacct, run->started, run->ended) && run->yielding.suspended)
        met |= STATUS_BIT(STATUS_SUSPENDED);
    if (overlaps(sacct, run->ended, run->ended) || !run->ended)
        met |=
            STATUS_BIT(row_status(row)) & ~STATUS_BIT(STATUS_PENDING) & ~STATUS_BIT(STATUS_RUNNING);
    return met & sacct->statuses;
}

/* Whether -j asks for this step of the job, or with NULL, for the job as a whole. */
static bool is_named(const struct selection *selection, const struct job *job, const char *step)
{
    VEC_EACH (name, &selection->jobs)
        if ((name->ref.id == job->id || name->ref.id == job->array.id) &&
            (!name->step || text_equal(name->step, step)))
            return true;
    return selection->jobs.count == 0;
}

static void add_run(const struct sacct *sacct, struct row row, struct rows *rows)
{
    const struct selection *selection = &sacct->selection;
    if (!selection_has(selection, &row) || !is_in_period(sacct, &row))
        return;
    if (sacct->no_steps || is_named(selection, row.job, NULL))
        selection_add_rows(selection, row, false, rows);
    row.batch = true;
    if (!sacct->no_steps && row.run->parts.count && is_named(selection, row.job, "batch"))
        selection_add_rows(selection, row, false, rows);
}

static void add_job(const struct sacct *sacct, struct row row, struct rows *rows)
{
    const struct job *job = row.job;
    struct row earlier = row;
    earlier.earlier = true;
    for (size_t i = 0; sacct->duplicates && i < job->earlier_runs.count; i++) {
        earlier.run = &job->earlier_runs.items[i];
        add_run(sacct, earlier, rows);
    }
    earlier.run = &job->run;
    if (sacct->duplicates && row.run != &job->run)
        add_run(sacct, earlier, rows);
    add_run(sacct, row, rows);
}

static void print_rule(const struct layout *layout)
{
    VEC_EACH (column, layout) {
        for (size_t i = 0; i < column->width; i++)
            putchar('-');
        putchar(' ');
    }
    putchar('\n');
}

static int list(const struct sacct *sacct, const struct layout *layout)
{
    struct reply reply;
    struct rows rows = {0};
    int status = 0;
    if (selection_fetch(&sacct->selection, sacct->start, &reply)) {
        VEC_EACH (job, &reply.jobs)
            add_job(sacct, job_row(&reply, job), &rows);
        if (!sacct->no_header)
            layout_print_titles(layout);
        if (!sacct->no_header && !is_parsable(sacct))
            print_rule(layout);
        layout_print_rows(layout, &rows);
    } else {
        status = complain_of_refusal("sacct: error: ", &reply.error);
    }
    VEC_FREE(&rows);
    reply_free(&reply);
    return status;
}

int sacct_main(int argc, char **argv)
{
    struct sacct sacct = {.start = UNSET, .end = UNSET};
    struct layout layout = {0};
    int status = program_start(&program, argv, &sacct, NULL);
    if (status == GO_ON && sacct.list_fields)
        status = print_field_names();
    if (status == GO_ON) {
        settle_defaults(&sacct);
        status = make_layout(&sacct, &layout) ? list(&sacct, &layout) : 1;
    }
    layout_free(&layout);
    selection_free(&sacct.selection);
    strings_free(&sacct.fields);
    free(sacct.delimiter);
    return status;
}

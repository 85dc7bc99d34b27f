/* sreport's reports of jobs' sizes. They are made from the jobs in history, since the hourly totals
 * do not tell one job from another. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/ranges.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sreport.h"

enum { COLUMN_WIDTH = 13 };

/* What one run used within the period. */
struct sample {
    char *label;
    int64_t cpus;
    int64_t amount; /* CPU-seconds, or 1 if jobs are counted */
};

struct samples {
    VEC_FIELDS(struct sample);
};

/* The account of the row that the job counts in; NULL if there is none. */
static const char *row_account(const struct sreport *sreport, const struct job *job)
{
    const struct strings *named = &sreport->choice.accounts;
    const char *own = text_or(job->account, ROOT_ACCOUNT);
    const char *below = own;
    for (const char *up = own; up; below = up, up = sreport_parent_of(&sreport->directory, up))
        if (named->count ? strings_contain(named, up) : text_equal(up, ROOT_ACCOUNT))
            return sreport->sizes.flat ? own : sreport->sizes.as_parents ? below : up;
    return NULL;
}

static void add_run(const struct sreport *sreport, unsigned by, const struct row *row,
                    struct samples *samples)
{
    const struct usage_choice *choice = &sreport->choice;
    const struct run *run = row->run;
    const char *account = row_account(sreport, row->job);
    int64_t until = MIN_OF(run->ended ? run->ended : row->reply->now, choice->until);
    int64_t seconds = until - MAX_OF(run->started, choice->since);
    if (!account || !run->started || run->started >= choice->until || seconds < 0 ||
        !selection_has(&sreport->sizes.jobs, row) ||
        !sacct_filters_pass(&sreport->sizes.filters, row) ||
        (choice->users.count && !strings_contain(&choice->users, row->job->owner.user)))
        return;
    *VEC_ADD(samples) = (struct sample){
        text_format("%s%s%s", by & SIZES_BY_ACCOUNT ? account : "",
                    by == (SIZES_BY_ACCOUNT | SIZES_BY_WCKEY) ? ":" : "",
                    by & SIZES_BY_WCKEY ? text_or(row->job->wckey, "") : ""),
        job_cpus(row),
        sreport->sizes.counts_jobs ? 1 : job_cpus(row) * MIN_OF(seconds, job_elapsed(row))};
}

struct sampler {
    const struct sreport *sreport;
    unsigned by;
    struct samples *samples;
};

static void add_job(void *state, const struct job *job, const struct reply *reply)
{
    const struct sampler *sampler = state;
    struct row row = {.reply = reply, .job = job, .run = &job->run, .task = UNSET};
    add_run(sampler->sreport, sampler->by, &row, sampler->samples);
    VEC_EACH (run, &job->earlier_runs) {
        row.run = run;
        add_run(sampler->sreport, sampler->by, &row, sampler->samples);
    }
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct sample *)a)->label, ((const struct sample *)b)->label);
}

static bool gather(struct sreport *sreport, unsigned by, struct samples *samples, struct error *err)
{
    struct selection *jobs = &sreport->sizes.jobs;
    struct sampler sampler = {sreport, by, samples};
    struct reply reply;
    jobs->with_repeats = true;
    VEC_EACH (name, &sreport->choice.queues)
        strings_add(&jobs->partitions, *name);
    VEC_EACH (name, &sreport->choice.qos)
        strings_add(&jobs->qos, *name);
    struct selection taking = *jobs;
    taking.take = add_job;
    taking.taker = &sampler;
    bool ok = selection_fetch(&taking, sreport->choice.since, &reply);
    *err = reply.error;
    VEC_EACH (job, &reply.jobs)
        add_job(&sampler, job, &reply);
    reply_free(&reply);
    if (samples->count)
        qsort(samples->items, samples->count, sizeof *samples->items, compare_labels);
    return ok;
}

static bool is_individual(const struct strings *grouping)
{
    return grouping->count == 1 && words_have("individual", grouping->items[0], false);
}

/* The fewest CPUs of each column. */
static bool choose_sizes(const struct strings *grouping, const struct samples *samples,
                         struct ints *sizes, struct error *err)
{
    static const int64_t usual[] = {50, 250, 500, 1000};
    for (size_t i = 0; !grouping->count && i < COUNT_OF(usual); i++)
        *VEC_ADD(sizes) = usual[i];
    if (is_individual(grouping)) {
        VEC_EACH (sample, samples)
            *VEC_ADD(sizes) = sample->cpus;
    } else {
        *VEC_ADD(sizes) = 0;
        VEC_EACH (word, grouping)
            if (!number_parse(*word, VEC_ADD(sizes)) || sizes->items[sizes->count - 1] < 1)
                return FAIL(err, ERR_BAD_VALUE, "Grouping is counts of CPUs, or individual");
    }
    ranges_normalise(sizes);
    return true;
}

static char *size_title(const struct ints *sizes, size_t i, bool individual)
{
    int64_t least = sizes->items[i];
    if (individual)
        return text_format("%" PRId64 " CPUs", least);
    return i + 1 == sizes->count
               ? text_format(">= %" PRId64 " CPUs", least)
               : text_format("%" PRId64 "-%" PRId64 " CPUs", least, sizes->items[i + 1] - 1);
}

/* Of the samples from `first` that share its label. Returns the next. */
static size_t print_row(struct sreport *sreport, const struct samples *samples, size_t first,
                        const struct ints *sizes, int64_t whole)
{
    struct sheet *sheet = &sreport->sheet;
    const struct sheet_column *columns = sheet->items + sheet->count - 1 - sizes->count;
    const char *label = samples->items[first].label;
    int64_t *sums = mem_alloc(sizes->count, sizeof *sums);
    int64_t total = 0;
    size_t next = first;
    for (; next < samples->count && text_equal(samples->items[next].label, label); next++) {
        size_t size = sizes->count - 1;
        while (size && sizes->items[size] > samples->items[next].cpus)
            size--;
        sums[size] += samples->items[next].amount;
        total += samples->items[next].amount;
    }
    for (size_t i = 0; i < sizes->count; i++) {
        if (sreport->sizes.counts_jobs)
            sheet_cell(sheet, columns[i].field->title, "%" PRId64, sums[i]);
        else
            sreport_put_time(sreport, columns[i].field->title, sums[i], total);
    }
    sheet_cell(sheet, "Cluster", "%s", cluster_name(&sreport->directory.cluster));
    sheet_cell(sheet, "Account", "%s", label);
    sheet_cell(sheet, "Wckey", "%s", label);
    sheet_cell(sheet, "% of cluster", "%.2f%%", whole ? 100.0 * (double)total / (double)whole : 0);
    sheet_print_row(sheet);
    free(sums);
    return next;
}

static void print_table(struct sreport *sreport, const struct samples *samples,
                        const struct ints *sizes)
{
    static const struct sheet_field share = {"% of cluster", 12};
    struct sheet_field *fields = mem_alloc(sizes->count + 1, sizeof *fields);
    struct strings titles = {0};
    int64_t whole = 0;
    for (size_t i = 0; i < sizes->count; i++) {
        strings_give(&titles, size_title(sizes, i, is_individual(&sreport->sizes.grouping)));
        fields[i] = (struct sheet_field){titles.items[i], COLUMN_WIDTH};
        VEC_ADD(&sreport->sheet)->field = &fields[i];
    }
    VEC_ADD(&sreport->sheet)->field = &share;
    VEC_EACH (sample, samples)
        whole += sample->amount;
    char *unit = text_format("Time reported in %s", sreport->time->words);
    sreport_print_heading(sreport, "Job Sizes", true,
                          sreport->sizes.counts_jobs ? "Units are in number of jobs ran" : unit);
    for (size_t i = 0; i < samples->count;)
        i = print_row(sreport, samples, i, sizes, whole);
    free(unit);
    free(fields);
    strings_free(&titles);
}

int sreport_sizes(struct sreport *sreport, const struct report_kind *kind)
{
    static const struct sheet_field fields[] = {{"Account", 9}, {"Cluster", 9}, {"Wckey", 9}, {0}};
    const char *usual = kind->sizes_by & SIZES_BY_ACCOUNT ? "Cluster,Account" : "Cluster,Wckey";
    struct error *err = &sreport->directory.cluster.error;
    struct samples samples = {0};
    struct ints sizes = {0};
    int status = 0;
    VEC_EACH (tres, &sreport->tres)
        if (!words_have("cpu", *tres, false))
            return complain("jobs' sizes are in CPUs: leave out --tres");
    if (!sheet_add_columns(&sreport->sheet, fields, text_or(sreport->format, usual)))
        return 1;
    if (!directory_read(&sreport->directory, TOPIC_BIT(TOPIC_ACCOUNTS), NULL) ||
        !gather(sreport, kind->sizes_by, &samples, err))
        status = complain_of_refusal("sreport: error: ", err);
    else if (!choose_sizes(&sreport->sizes.grouping, &samples, &sizes, err))
        status = complain_of(err);
    else
        print_table(sreport, &samples, &sizes);
    VEC_EACH (sample, &samples)
        free(sample->label);
    VEC_FREE(&samples);
    VEC_FREE(&sizes);
    return status;
}

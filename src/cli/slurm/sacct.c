/* sacct: lists jobs, finished or not, with what they used. */

#include "cli/slurm/sacct.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/program.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

#define USUAL_FIELDS "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"

enum { JOBS_AT_ONCE = 500 };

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
        sacct->start = date_day_start(time(NULL));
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
    bool is_frozen = row_status(row) == STATUS_SUSPENDED;
    if (overlaps(sacct, run->started, is_frozen ? run->yielding.restrained_at : run->ended))
        met |= STATUS_BIT(STATUS_RUNNING);
    if (overlaps(sacct, run->started, run->ended) && run->yielding.suspended)
        met |= STATUS_BIT(STATUS_SUSPENDED);
    if (overlaps(sacct, run->ended, run->ended) || !run->ended)
        met |=
            STATUS_BIT(row_status(row)) & ~STATUS_BIT(STATUS_PENDING) & ~STATUS_BIT(STATUS_RUNNING);
    return met & sacct->statuses;
}

static void add_run(struct sacct *sacct, struct row row, struct rows *rows)
{
    const struct selection *selection = &sacct->selection;
    if (!selection_has(selection, &row) || !is_in_period(sacct, &row) ||
        !sacct_filters_pass(&sacct->filters, &row))
        return;
    bool only_jobs = sacct->no_steps || sacct->json || sacct->file;
    row.steps = step_listing_of(&sacct->steps, &row);
    if (only_jobs || job_names_cover(&selection->jobs, row.job, NULL))
        selection_add_rows(selection, row, sacct->each_task, rows);
    if (!only_jobs)
        step_listing_add_rows(&sacct->steps, &row, &selection->jobs, rows);
}

static void add_job(struct sacct *sacct, struct row row, struct rows *rows)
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

static int64_t clamp(const struct sacct *sacct, int64_t when)
{
    return when ? MAX_OF(MIN_OF(when, sacct->end), sacct->start) : 0;
}

/* Gives each row a shallow copy of its run, cut to the period. The caller frees the result. */
static struct run *truncate_runs(const struct sacct *sacct, struct rows *rows)
{
    struct run *runs = mem_alloc(rows->count + 1, sizeof *runs);
    VEC_EACH (row, rows) {
        struct run *run = &runs[row - rows->items];
        bool outlasts = row->run->started && !row->run->ended && sacct->end <= row->reply->now;
        *run = *row->run;
        run->started = clamp(sacct, run->started);
        run->ended = outlasts ? sacct->end : clamp(sacct, run->ended);
        row->run = run;
    }
    return runs;
}

/* A table keeps lines and not jobs, since history may hold millions. Jobs wait here only so that
 * their steps can be fetched together. */
struct progress {
    struct sacct *sacct;
    struct jobs waiting;
    struct printout printout;
    struct shelf shelf; /* in its place, for JSON */
    struct json_list json;
    struct error error;
    int status;
};

static void add_rows(void *state, struct rows *rows)
{
    struct progress *progress = state;
    const struct sacct *sacct = progress->sacct;
    struct run *runs = sacct->truncates ? truncate_runs(sacct, rows) : NULL;
    if (sacct->file)
        progress->status = sacct_files_print(sacct->file, !sacct->table.no_header, rows);
    else if (sacct->json)
        json_list_add(&progress->json, rows);
    else
        printout_add(&progress->printout, rows);
    free(runs);
}

static bool needs_steps(const struct progress *progress)
{
    return !progress->sacct->no_steps || layout_has(progress->printout.layout, "DerivedExitCode");
}

static void add_jobs(struct progress *progress, const struct jobs *jobs, const struct reply *reply)
{
    struct sacct *sacct = progress->sacct;
    struct rows rows = {0};
    if (!progress->error.code &&
        (!needs_steps(progress) ||
         step_listing_fetch(&sacct->steps, jobs, true, &progress->error))) {
        VEC_EACH (job, jobs)
            add_job(sacct, job_row(reply, job), &rows);
        add_rows(progress, &rows);
    }
    VEC_FREE(&rows);
    step_listing_free(&sacct->steps);
}

static void add_waiting(struct progress *progress, const struct reply *reply)
{
    if (progress->waiting.count)
        add_jobs(progress, &progress->waiting, reply);
    VEC_EACH (job, &progress->waiting)
        object_free(&job_schema, job);
    VEC_FREE(&progress->waiting);
}

static void take_job(void *state, const struct job *job, const struct reply *reply)
{
    struct progress *progress = state;
    client_keep_job(&progress->waiting, job, reply);
    if (progress->waiting.count == JOBS_AT_ONCE)
        add_waiting(progress, reply);
}

static void shelve_job(void *state, const struct job *job, const struct reply *reply)
{
    struct progress *progress = state;
    struct rows rows = {0};
    add_job(progress->sacct, job_row(reply, job), &rows);
    shelf_add(&progress->shelf, &rows);
    VEC_FREE(&rows);
}

static int list_json(struct sacct *sacct, const struct layout *layout)
{
    struct progress progress = {sacct, .printout.layout = layout,
                                .json = {"jobs", accounted_job_members}};
    struct selection selection = sacct->selection;
    struct rows rows = {0};
    struct reply reply;
    selection.take = shelve_job;
    selection.taker = &progress;
    progress.shelf.with_steps = needs_steps(&progress);
    ranking_start(&progress.shelf.ranking, &squeue_fields, "arrayjobid");
    bool ok = selection_fetch(&selection, sacct->start, &reply);
    VEC_EACH (job, &reply.jobs)
        add_job(sacct, job_row(&reply, job), &rows);
    shelf_add_lasting(&progress.shelf, &rows);
    VEC_FREE(&rows);
    if (ok && shelf_visit(&progress.shelf, &reply, add_rows, &progress, &reply.error))
        json_list_close(&progress.json);
    else
        progress.status = complain_of_refusal("sacct: error: ", &reply.error);
    shelf_free(&progress.shelf);
    reply_free(&reply);
    return progress.status;
}

static int list(struct sacct *sacct, const struct layout *layout)
{
    struct progress progress = {sacct, .printout.layout = layout};
    struct selection selection = sacct->selection;
    struct reply reply;
    bool is_table = !sacct->file;
    selection.take = is_table ? take_job : NULL;
    selection.taker = &progress;
    ranking_start(&progress.printout.ranking, &squeue_fields, "arrayjobid");
    if (!selection_fetch(&selection, sacct->start, &reply))
        progress.error = reply.error;
    add_waiting(&progress, &reply);
    add_jobs(&progress, &reply.jobs, &reply);
    if (progress.error.code) {
        progress.status = complain_of_refusal("sacct: error: ", &progress.error);
    } else if (is_table) {
        sacct_table_print_titles(&sacct->table, layout);
        printout_print(&progress.printout);
    }
    printout_free(&progress.printout);
    reply_free(&reply);
    return progress.status;
}

int sacct_main(int argc, char **argv)
{
    struct sacct sacct = {.start = UNSET, .end = UNSET};
    struct layout layout = {0};
    int status = program_start(&sacct_manual, argv, &sacct, NULL);
    const char *usual = text_or(getenv("SACCT_FORMAT"), "");
    if (status == GO_ON && sacct.file && !sacct.selection.jobs.count)
        status = complain("--batch-script and --env-vars need -j");
    if (status == GO_ON && sacct.file && sacct.json)
        status = complain("--batch-script and --env-vars print plain text: leave out --json");
    if (status == GO_ON)
        status = sacct_table_lay_out(&sacct.table, *usual ? usual : USUAL_FIELDS, &layout);
    if (status == GO_ON) {
        settle_defaults(&sacct);
        status = (sacct.json ? list_json : list)(&sacct, &layout);
    }
    layout_free(&layout);
    selection_free(&sacct.selection);
    sacct_filters_free(&sacct.filters);
    sacct_table_free(&sacct.table);
    return status;
}

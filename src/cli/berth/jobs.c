/* `berth jobs`: jobs in the model's own terms, which belong to neither dialect. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/berth/commands.h"
#include "cli/berth/job_name.h"
#include "cli/berth/table.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "cli/shared/yielding.h"
#include "model/value.h"

struct choices {
    bool all;
    bool json;
};

static const struct option_def options[] = {
    {'a', "all", OPTION_SETS_FLAG(struct choices, all), .help = "finished jobs too"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "print every attribute, as JSON"},
};

const struct manual berth_jobs_manual = {
    .usage = "[--all] [--json] [JOB]...",
    .about = "Shows the unfinished jobs, or those named.",
    .example = "berth jobs --json 12",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static void describe(const struct job *job, struct buf *detail)
{
    const struct run *run = &job->run;
    yielding_format(run, detail);
    if (detail->size)
        return;
    if (job->state == JOB_PENDING)
        buf_add_text(detail, job->reason_text);
    else if (run->has_status && run->exit_signal)
        buf_printf(detail, "signal %" PRId64, run->exit_signal);
    else if (run->has_status)
        buf_printf(detail, "exit %" PRId64, run->exit_code);
    if (run->note) {
        buf_separate(detail, "; ");
        buf_add_text(detail, run->note);
    }
}

static void add_row(struct table *table, const struct job *job, int64_t now)
{
    struct strings hosts = {0};
    struct buf cells[4] = {{0}};
    if (job->state == JOB_FINISHED)
        buf_add_text(&cells[0], outcome_words[job->run.outcome]);
    else if (job_is_suspended(job))
        buf_add_text(&cells[0], "suspended");
    else
        attr_format(schema_find(&job_schema, "state"), job, &cells[0]);
    duration_format(run_elapsed(&job->run, now), &cells[1]);
    run_hosts(&job->run, &hosts);
    hostlist_format(&hosts, &cells[2]);
    describe(job, &cells[3]);
    char *name = job_name(job);
    table_cell(table, "%s", name);
    free(name);
    table_cell(table, "%.32s", job->name);
    table_cell(table, "%s", job->owner.user);
    table_cell(table, "%" PRId64, job->run.number);
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        table_cell(table, "%s", buf_text(&cells[i]));
        buf_free(&cells[i]);
    }
    strings_free(&hosts);
}

/* It keeps rows and not jobs, and of JSON nothing, since there may be millions. */
struct listing {
    bool json;
    struct table table;
    struct ints ids; /* in order */
};

static void take_job(void *state, const struct job *job, const struct reply *reply)
{
    struct listing *listing = state;
    if (listing->json) {
        fputs(listing->ids.count ? ",\n    " : "{\n  \"jobs\": [\n    ", stdout);
        json_print_nested(json_from_object(&job_schema, job), 2);
    } else {
        add_row(&listing->table, job, reply->now);
    }
    *VEC_ADD(&listing->ids) = job->id;
}

static void finish(struct listing *listing)
{
    if (listing->json)
        puts(listing->ids.count ? "\n  ]\n}" : "{\n  \"jobs\": []\n}");
    else
        table_print(&listing->table);
}

static bool read_targets(const struct strings *words, struct job_refs *targets, struct error *err)
{
    VEC_EACH (word, words)
        if (!job_name_resolve(*word, &VEC_ADD(targets)->id, err))
            return false;
    return true;
}

static bool check_found(const struct job_refs *targets, const struct ints *ids, struct error *err)
{
    struct spans found = {0};
    bool ok = true;
    spans_set(&found, ids);
    VEC_EACH (target, targets)
        ok = ok && (spans_contain(&found, target->id) ||
                    FAIL(err, ERR_UNKNOWN_JOB, "there is no job %" PRId64, target->id));
    VEC_FREE(&found);
    return ok;
}

int berth_jobs(int argc, char **argv)
{
    struct choices choices = {0};
    struct strings words = {0};
    struct request request;
    struct reply reply;
    berth_parse(&berth_jobs_manual, argc, argv, &choices, &words);
    request_init(&request, REQUEST_LIST_JOBS);
    object_init(&reply_schema, &reply);
    if (choices.all)
        request.filter.finished_since = 0;
    struct listing listing = {choices.json,
                              table_new("JOB NAME USER RUNS STATE TIME NODES DETAIL")};
    bool ok = read_targets(&words, &request.targets, &reply.error) &&
              client_each_job(&request, take_job, &listing, &reply);
    if (ok)
        finish(&listing);
    ok = ok && check_found(&request.targets, &listing.ids, &reply.error);
    strings_free(&listing.table.cells);
    VEC_FREE(&listing.ids);
    int status = ok ? 0 : berth_fail(&reply.error);
    reply_free(&reply);
    request_free(&request);
    strings_free(&words);
    return status;
}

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

static void print_text(const struct reply *reply)
{
    struct table table = table_new("JOB NAME USER RUNS STATE TIME NODES DETAIL");
    VEC_EACH (job, &reply->jobs)
        add_row(&table, job, reply->now);
    table_print(&table);
}

static void print_json(const struct reply *reply)
{
    json_t *jobs = json_array();
    VEC_EACH (job, &reply->jobs)
        json_array_append_new(jobs, json_from_object(&job_schema, job));
    json_print(json_pack("{so}", "jobs", jobs));
}

static bool read_targets(const struct strings *words, struct job_refs *targets, struct error *err)
{
    VEC_EACH (word, words)
        if (!job_name_resolve(*word, &VEC_ADD(targets)->id, err))
            return false;
    return true;
}

static bool check_found(const struct job_refs *targets, const struct jobs *jobs, struct error *err)
{
    VEC_EACH (target, targets) {
        bool found = false;
        VEC_EACH (job, jobs)
            found = found || job->id == target->id;
        if (!found)
            return FAIL(err, ERR_UNKNOWN_JOB, "there is no job %" PRId64, target->id);
    }
    return true;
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
    bool ok =
        read_targets(&words, &request.targets, &reply.error) && client_list_jobs(&request, &reply);
    if (ok)
        (choices.json ? print_json : print_text)(&reply);
    ok = ok && check_found(&request.targets, &reply.jobs, &reply.error);
    int status = ok ? 0 : berth_fail(&reply.error);
    reply_free(&reply);
    request_free(&request);
    strings_free(&words);
    return status;
}

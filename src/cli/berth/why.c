/* `berth why JOB`. */

#include "cli/berth/why.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "cli/berth/advice.h"
#include "cli/berth/commands.h"
#include "cli/berth/job_name.h"
#include "cli/berth/say.h"
#include "cli/berth/why_preempt.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"

static const struct option_def options[] = {
    {0, "json", OPTION_FLAG, option_set_flag, 0, .help = "print the answer as JSON"},
};

const struct manual berth_why_manual = {
    .usage = "[--json] JOB",
    .about = "Says what keeps a job waiting, who is ahead, when it should start, and what would "
             "start it now; who yields to it, or displaced it; and its history.",
    .example = "berth why 12",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static void add_hosts(const struct parts *parts, struct buf *out)
{
    struct strings hosts = {0};
    run_hosts(&(struct run){.parts = *parts}, &hosts);
    buf_add_text(out, hosts.count ? " on " : "");
    hostlist_format(&hosts, out);
    strings_free(&hosts);
}

static void say_nodes(const struct why *why)
{
    struct buf line = {0};
    const char *label = "Nodes";
    VEC_EACH (blockage, &why->blockages) {
        buf_add_text(&line, blockage->text);
        say(label, &line);
        label = "";
    }
    if (why->fitting_nodes) {
        buf_printf(&line, "%" PRId64 " %s room for some or all of it", why->fitting_nodes,
                   why->fitting_nodes == 1 ? "node has" : "nodes have");
        say(label, &line);
    }
}

/* A holder comes as an id, which has to do if its record cannot be had. */
static void add_holder_name(int64_t id, struct buf *line)
{
    struct reply reply;
    char *name =
        client_get_job(id, &reply) ? job_name(reply.jobs.items) : text_format("%" PRId64, id);
    buf_add_text(line, name);
    free(name);
    reply_free(&reply);
}

static void say_binding(const struct binding *binding)
{
    struct buf line = {0};
    const char *name = strchr(text_or(binding->word, ""), '.');
    buf_printf(&line, "%s: %s is %s", text_or(binding->owner, ""), name ? name + 1 : "its limit",
               text_or(binding->limit, "reached"));
    if (binding->used)
        buf_printf(&line, ", with %s in use", binding->used);
    if (binding->asked)
        buf_printf(&line, "; this job asks for %s", binding->asked);
    say("Limit", &line);
    VEC_EACH (holder, &binding->holders) {
        buf_add_text(&line, "job ");
        add_holder_name(holder->job, &line);
        buf_printf(&line, " of %s", text_or(holder->user, ""));
        if (holder->account)
            buf_printf(&line, ", in account %s,", holder->account);
        buf_printf(&line, " holds %s", text_or(holder->amount, "some"));
        say("", &line);
    }
    if (binding->others) {
        buf_printf(&line, "and %" PRId64 " other job%s", binding->others,
                   binding->others == 1 ? "" : "s");
        say("", &line);
    }
}

static void say_ahead(const struct why *why)
{
    struct buf line = {0};
    if (why->ahead)
        buf_printf(&line, "%s%" PRId64 " job%s:", why->more_ahead ? "at least " : "", why->ahead,
                   why->ahead == 1 ? "" : "s");
    else
        buf_add_text(&line, "no other job");
    VEC_EACH (id, &why->first_ahead)
        buf_printf(&line, "%s %" PRId64, id == why->first_ahead.items ? "" : ",", *id);
    if (why->ahead > (int64_t)why->first_ahead.count)
        buf_printf(&line, " and %" PRId64 " more", why->ahead - (int64_t)why->first_ahead.count);
    say("Ahead", &line);
}

static void say_estimate(const struct job *job, int64_t now)
{
    struct buf line = {0};
    if (job->reason == REASON_PREEMPTING) {
        buf_add_text(&line, "as soon as they have yielded,");
        add_hosts(&job->claim.parts, &line);
    } else if (job->estimate.start) {
        buf_add_text(&line, "about ");
        say_add_future(job->estimate.start, now, &line);
        buf_add_char(&line, ',');
        add_hosts(&job->estimate.parts, &line);
    } else if (job->reason == REASON_RESOURCES || job->reason == REASON_PRIORITY ||
               job->reason == REASON_POOL) {
        buf_add_text(&line, "unknown: it waits for jobs with no walltime, or is far down the line");
    } else if (job->reason == REASON_BEGIN_TIME) {
        buf_add_text(&line, "not before ");
        say_add_time(job->begin, &line);
    } else {
        buf_add_text(&line, "unknown until that changes");
    }
    say("Start", &line);
}

/* The counts that follow the first clause get lines of their own. */
static void add_first_clause(const char *text, struct buf *line)
{
    buf_add(line, text, strcspn(text, ";"));
}

static void say_causes(const struct job *job, const struct why *why, struct buf *line)
{
    const char *reason = text_or(job->reason_text, "");
    bool counted = job->reason == REASON_RESOURCES || job->reason == REASON_NODES_UNAVAILABLE ||
                   job->reason == REASON_TOO_LARGE || job->reason == REASON_TOO_FEW_NODES;
    bool has_two = why->never_text && !counted && job->reason != REASON_SIZE_LIMIT;
    if (has_two) {
        add_first_clause(why->never_text, line);
        say(NULL, line);
    }
    if (counted)
        add_first_clause(reason, line);
    else
        buf_add_text(line, reason);
    if (job->reason == REASON_HELD && job->held_by)
        buf_printf(line, " by %s", job->held_by);
    say(has_two ? "Also" : NULL, line);
}

static void say_waiting(const struct job *job, const struct reply *reply, struct buf *line)
{
    const struct why *why = &reply->why;
    const char *label = "Try";
    bool doomed = job->reason == REASON_DEPENDENCY_FAILED;
    buf_add_text(line, why->never || doomed ? " can never run as it is. " : " is waiting. ");
    say_causes(job, why, line);
    VEC_EACH (binding, &why->bindings)
        say_binding(binding);
    why_say_displacer(job, reply->now);
    why_say_victims(job);
    why_say_no_victims(job, why);
    if (job->reason == REASON_PREEMPTING)
        say_estimate(job, reply->now);
    if (doomed || job->reason == REASON_PREEMPTING ||
        (job_is_array(job) && job->array.waiting.count == 0))
        return;
    say_nodes(why);
    if (!why->never) {
        say_ahead(why);
        say_estimate(job, reply->now);
    }
    VEC_EACH (remedy, &why->remedies) {
        buf_printf(line, "%s%s", *label ? "" : "or ", remedy->text);
        say(label, line);
        label = "";
    }
}

static void say_started(const struct job *job, int64_t now, struct buf *line)
{
    const struct run *run = &job->run;
    if (job->state == JOB_FINISHED) {
        buf_add_text(line, " is not waiting: it ended at ");
        say_add_time(run->ended, line);
        buf_printf(line, " as %s", outcome_words[run->outcome]);
    } else {
        buf_printf(line, " is %s: it started at ",
                   job_is_suspended(job) ? "suspended" : "not waiting");
        say_add_time(run->started, line);
    }
    add_hosts(&run->parts, line);
    if (run->note)
        buf_printf(line, "; %s", run->note);
    say(NULL, line);
    why_say_displacer(job, now);
}

static void print_text(const struct reply *reply)
{
    const struct job *job = reply->jobs.items;
    char *name = job_name(job);
    struct buf line = {0};
    buf_printf(&line, "Job %s (%s)", name, job->name);
    if (job->state == JOB_PENDING)
        say_waiting(job, reply, &line);
    else
        say_started(job, reply->now, &line);
    why_say_history(job);
    free(name);
}

json_t *why_json(const struct reply *reply)
{
    static const char *const of_the_job[] = {"id",          "state",        "reason",
                                             "reason_text", "reason_limit", "estimate"};
    json_t *job = json_from_object(&job_schema, reply->jobs.items);
    json_t *answer = json_object();
    for (size_t i = 0; i < COUNT_OF(of_the_job); i++)
        json_object_set(answer, of_the_job[i], json_object_get(job, of_the_job[i]));
    json_object_update_new(answer, json_from_object(&why_schema, &reply->why));
    why_add_preemption(reply->jobs.items, answer);
    json_decref(job);
    return answer;
}

void why_complete(struct reply *reply)
{
    struct job *job = reply->jobs.items;
    /* Estimates assume that the scheduler runs. */
    if (job->reason == REASON_SCHEDULING_OFF)
        object_free(&estimate_schema, &job->estimate);
    advice_spell(job, &reply->why);
}

int berth_why(int argc, char **argv)
{
    bool json = false;
    struct strings words = {0};
    struct request request;
    struct reply reply;
    berth_parse(&berth_why_manual, argc, argv, &json, &words);
    request_init(&request, REQUEST_WHY);
    object_init(&reply_schema, &reply);
    bool ok =
        (words.count == 1 || FAIL(&reply.error, ERR_USAGE, "name one job, as in: berth why 12")) &&
        job_name_resolve(words.items[0], &VEC_ADD(&request.targets)->id, &reply.error) &&
        client_call(&request, &reply);
    if (ok)
        why_complete(&reply);
    if (ok && json)
        json_print(why_json(&reply));
    else if (ok)
        print_text(&reply);
    int status = ok ? 0 : berth_fail(&reply.error);
    reply_free(&reply);
    request_free(&request);
    strings_free(&words);
    return status;
}

/* REQUEST_SHRINK: a running job gives up some of its nodes. Its parts there become strays, so each
 * node is free once it has cleaned up. A later run has the whole demand again. */

#include <stdlib.h>

#include "base/hostlist.h"
#include "core/call.h"
#include "core/jobs.h"
#include "core/run.h"
#include "core/steps.h"
#include "core/usage.h"
#include "sched/budget.h"
#include "sched/line.h"

static bool check_state(const struct job *job, struct error *err)
{
    const struct run *run = &job->run;
    if (job->state != JOB_RUNNING || run->hooks.vetting || run->hooks.gated)
        return FAIL(err, ERR_JOB_STATE, "the job is not running, so it has no nodes to give up");
    if (run->yielding.restraint || run->yielding.eviction)
        return FAIL(err, ERR_JOB_STATE,
                    "the job is suspended or yielding to another: try again once it goes on");
    return true;
}

static struct part *part_on(const struct run *run, const char *host)
{
    VEC_EACH (part, &run->parts)
        if (text_equal(part->node, host))
            return part;
    return NULL;
}

static bool refuse_stranger(const struct run *run, const char *host, struct error *err)
{
    struct strings hosts = {0};
    struct buf list = {0};
    run_hosts(run, &hosts);
    hostlist_format(&hosts, &list);
    error_set(err, ERR_UNKNOWN_NODE, host, "the job is not on '%.80s': it has %s", host,
              buf_text(&list));
    strings_free(&hosts);
    buf_free(&list);
    return false;
}

static bool check_host(const struct core *core, const struct live_job *job, const char *host,
                       struct error *err)
{
    const struct part *part = part_on(&job->job.run, host);
    if (!part)
        return refuse_stranger(&job->job.run, host, err);
    if (part == job->job.run.parts.items)
        return FAIL(err, ERR_BAD_VALUE, "%s runs the job's script: name only its other nodes",
                    host);
    return !steps_use_part(core, job, part) ||
           FAIL(err, ERR_JOB_STATE, "a step still runs on %s: wait for it, or cancel it", host);
}

static void give_up(struct core *core, struct live_job *job, struct part *part)
{
    struct run *run = &job->job.run;
    steps_remove_part(core, job, part);
    if (!part->released) /* else its node was lost, and the job has outlived that */
        run_disown(core, job, part);
    *VEC_ADD(&run->given_up) = *part;
    VEC_REMOVE(&run->parts, part - run->parts.items);
}

/* Filing a run that goes on wakes nobody, since it mostly holds what it did. */
static void wake_the_limited(struct core *core, const struct live_job *job)
{
    if (!job->budget)
        return;
    VEC_EACH (limit, job->budget)
        if ((*limit)->parked.count)
            line_unpark(&core->cluster, &(*limit)->parked);
}

static void record(struct call *call, struct live_job *job, const struct strings *hosts)
{
    struct buf list = {0};
    hostlist_format(hosts, &list);
    char *text = text_format("%s, at the request of %s", list.data, call->caller->user);
    job_record(call->core, job, (struct incident){.kind = INCIDENT_SHRUNK, .text = text});
    free(text);
    buf_free(&list);
}

bool on_shrink(struct call *call, struct live_job *job, struct error *err)
{
    const struct strings *hosts = &call->request->job.demand.excluded_hosts;
    struct core *core = call->core;
    struct run *run = &job->job.run;
    if (!check_state(&job->job, err))
        return false;
    if (hosts->count == 0)
        return FAIL(err, ERR_BAD_VALUE, "name the nodes to give up");
    VEC_EACH (host, hosts)
        if (!check_host(core, job, *host, err))
            return false;
    usage_charge(core, job);
    job_announce(core, job, NEWS_SHRINKING);
    for (size_t i = run->parts.count; i-- > 1;)
        if (strings_contain(hosts, run->parts.items[i].node))
            give_up(core, job, &run->parts.items[i]);
    run->billing = UNSET;
    job_changed(core, job);
    wake_the_limited(core, job);
    record(call, job, hosts);
    run_steer(core, job);
    return true;
}

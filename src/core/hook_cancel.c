/* A cancel that waits for the execjob_preterm hooks of its running jobs, any of which may refuse.
 * Nothing is stored meanwhile: after a crash, the command asks again. */

#include <stdlib.h>

#include "core/hook_state.h"
#include "core/jobs.h"
#include "core/run.h"

/* Beyond the hooks' alarms, after which the cancel goes ahead. */
enum { PATIENCE = 10 };

struct held_cancel {
    int64_t link;
    struct identity caller;
    struct request request;
    struct history history;
    struct verdicts verdicts;
    struct ints awaited; /* jobs' ids */
    int64_t serial;
    int64_t deadline;
};

static bool can_answer(const struct core *core, int64_t id)
{
    const struct live_job *job = job_find(core, id);
    return job && job->job.state == JOB_RUNNING && !job->job.run.hooks.vetting &&
           cluster_node(&core->cluster, job->job.run.parts.items[0].node)->link;
}

static bool must_ask(const struct call *call, const struct job_ref *target)
{
    const struct job *job = core_job_of(call->core, call->caller, target->id);
    return job && !target->tasks && can_answer(call->core, job->id) &&
           !hooks_are_overruled(call, job);
}

static int64_t longest_wait(const struct core *core)
{
    int64_t seconds = PATIENCE;
    VEC_EACH (hook, &core->hooking->hooks)
        if (hook_is_on(hook, HOOK_ON(HOOK_EXECJOB_PRETERM)))
            seconds += hook->alarm;
    return seconds;
}

static struct held_cancel *hold(const struct call *call, struct ints awaited)
{
    struct core *core = call->core;
    struct held_cancel *held = mem_alloc(1, sizeof *held);
    /* From the time, so that it is also above any that an earlier server process sent. */
    core->hooking->last_ask = MAX_OF(core->hooking->last_ask + 1, core->now << 16);
    *held = (struct held_cancel){call->event->link, .awaited = awaited,
                                 .serial = core->hooking->last_ask,
                                 .deadline = core->now + longest_wait(core)};
    object_copy(&identity_schema, &held->caller, call->caller);
    object_copy(&request_schema, &held->request, call->request);
    VEC_EACH (job, &call->event->history->jobs)
        object_copy(&job_schema, VEC_ADD(&held->history.jobs), job);
    for (size_t i = 0; i < held->request.targets.count; i++)
        objects_add(&hook_result_schema, &held->verdicts.results);
    return held;
}

bool hooks_defer(struct call *call)
{
    const struct request *request = call->request;
    struct core *core = call->core;
    struct ints awaited = {0};
    if (request->kind != REQUEST_CANCEL || request->force || call->event->verdicts ||
        !hooks_want(core, HOOK_EXECJOB_PRETERM))
        return false;
    VEC_EACH (target, &request->targets)
        if (must_ask(call, target))
            *VEC_ADD(&awaited) = target->id;
    if (!awaited.count)
        return false;
    *VEC_ADD(&core->hooking->cancels) = hold(call, awaited);
    VEC_EACH (id, &awaited) {
        const struct live_job *job = job_find(core, *id);
        run_order_steering(core, job, job->job.run.parts.items);
    }
    return true;
}

static bool awaits(const struct held_cancel *held, int64_t job)
{
    VEC_EACH (id, &held->awaited)
        if (*id == job)
            return true;
    return false;
}

void cancels_steer(const struct core *core, int64_t job, struct steering *steering)
{
    VEC_EACH (held, &core->hooking->cancels)
        if (awaits(*held, job))
            steering->ask_stop = (*held)->serial;
}

/* Only a deliberate reject counts: a broken hook must not make jobs immortal. */
void cancels_take_result(struct core *core, const struct hook_result *result)
{
    VEC_EACH (held, &core->hooking->cancels) {
        if (result->ending != ENDING_REJECTED || !awaits(*held, result->job_id))
            continue;
        for (size_t i = 0; i < (*held)->request.targets.count; i++) {
            struct hook_result *verdict = &(*held)->verdicts.results.items[i];
            if ((*held)->request.targets.items[i].id != result->job_id)
                continue;
            object_free(&hook_result_schema, verdict);
            object_copy(&hook_result_schema, verdict, result);
        }
    }
}

void cancels_take_answer(struct core *core, int64_t job, int64_t serial)
{
    VEC_EACH (held, &core->hooking->cancels) {
        struct ints *awaited = &(*held)->awaited;
        for (size_t i = awaited->count; serial >= (*held)->serial && i-- > 0;)
            if (awaited->items[i] == job)
                VEC_REMOVE(awaited, i);
    }
}

static void held_free(struct held_cancel *held)
{
    object_free(&identity_schema, &held->caller);
    object_free(&request_schema, &held->request);
    VEC_EACH (job, &held->history.jobs)
        object_free(&job_schema, job);
    VEC_FREE(&held->history.jobs);
    hook_results_free(&held->verdicts.results);
    VEC_FREE(&held->awaited);
    free(held);
}

static bool is_ready(const struct core *core, const struct held_cancel *held)
{
    VEC_EACH (id, &held->awaited)
        if (can_answer(core, *id))
            return core->now >= held->deadline;
    return true;
}

void cancels_settle(struct core *core)
{
    for (size_t i = 0; i < core->hooking->cancels.count;) {
        struct held_cancel *held = core->hooking->cancels.items[i];
        if (!is_ready(core, held)) {
            i++;
            continue;
        }
        VEC_REMOVE(&core->hooking->cancels, i);
        on_request(core,
                   &(struct event){EVENT_REQUEST, core->now, held->link, &held->caller,
                                   &held->request, &held->history, .verdicts = &held->verdicts});
        held_free(held);
    }
}

int64_t cancels_next_wake(const struct core *core)
{
    int64_t wake = INT64_MAX;
    VEC_EACH (held, &core->hooking->cancels)
        wake = MIN_OF(wake, (*held)->deadline);
    return wake;
}

void cancels_free(struct core *core)
{
    VEC_EACH (held, &core->hooking->cancels)
        held_free(*held);
    VEC_FREE(&core->hooking->cancels);
}

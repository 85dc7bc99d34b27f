/* A cancel that waits for the execjob_preterm hooks of its running jobs, any of which may refuse.
 * Nothing is stored meanwhile: after a crash, the command asks again. */

#include <stdlib.h>

#include "base/ranges.h"
#include "core/array.h"
#include "core/hook_state.h"
#include "core/jobs.h"
#include "core/run.h"

/* Beyond the hooks' alarms, after which the cancel goes ahead. */
enum { PATIENCE = 10 };

/* A running job whose hooks have yet to answer, and the target that named it. */
struct ask {
    int64_t job;
    size_t target;
};

struct asks {
    VEC_FIELDS(struct ask);
};

struct held_cancel {
    int64_t link;
    struct identity caller;
    struct request request;
    struct history history;
    struct verdicts verdicts;
    struct asks awaited;
    int64_t serial;
    int64_t deadline;
};

static bool can_answer(const struct core *core, int64_t id)
{
    const struct live_job *job = job_find(core, id);
    return job && job->job.state == JOB_RUNNING && !job->job.run.hooks.vetting &&
           cluster_node(&core->cluster, job->job.run.parts.items[0].node)->link;
}

static void add_ask(const struct core *core, const struct live_job *job, size_t target,
                    struct asks *asks)
{
    if (job && can_answer(core, job->job.id))
        *VEC_ADD(asks) = (struct ask){job->job.id, target};
}

/* A target that is at fault asks nothing, and is refused when the cancel is carried out. */
static void gather_asks(const struct call *call, size_t index, struct asks *asks)
{
    const struct job_ref *target = &call->request->targets.items[index];
    const struct job *job = core_job_of(call->core, call->caller, &(struct job_ref){target->id});
    if (!job || hooks_are_overruled(call, job))
        return;
    const struct live_job *live = job_find(call->core, job->id);
    struct ints indices = {0};
    struct error ignored;
    if (!job_is_array(job)) {
        add_ask(call->core, target->tasks ? NULL : live, index, asks);
    } else if (!target->tasks) {
        EACH_TASK (task, live)
            add_ask(call->core, task, index, asks);
    } else if (ranges_parse(target->tasks, MOST_CHUNKS, &indices, &ignored)) {
        VEC_EACH (number, &indices)
            add_ask(call->core, array_task(live, *number), index, asks);
    }
    VEC_FREE(&indices);
}

static int64_t longest_wait(const struct core *core)
{
    int64_t seconds = PATIENCE;
    VEC_EACH (hook, &core->hooking->hooks)
        if (hook_is_on(hook, HOOK_ON(HOOK_EXECJOB_PRETERM)))
            seconds += hook->alarm;
    return seconds;
}

static struct held_cancel *hold(const struct call *call, struct asks awaited)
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
    struct asks awaited = {0};
    if (request->kind != REQUEST_CANCEL || request->force || call->event->verdicts ||
        !hooks_want(core, HOOK_EXECJOB_PRETERM))
        return false;
    for (size_t i = 0; i < request->targets.count; i++)
        gather_asks(call, i, &awaited);
    if (!awaited.count)
        return false;
    *VEC_ADD(&core->hooking->cancels) = hold(call, awaited);
    VEC_EACH (ask, &awaited) {
        const struct live_job *job = job_find(core, ask->job);
        run_order_steering(core, job, job->job.run.parts.items);
    }
    return true;
}

static bool awaits(const struct held_cancel *held, int64_t job)
{
    VEC_EACH (ask, &held->awaited)
        if (ask->job == job)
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
        VEC_EACH (ask, &(*held)->awaited) {
            if (result->ending != ENDING_REJECTED || ask->job != result->job_id)
                continue;
            struct hook_result *verdict = &(*held)->verdicts.results.items[ask->target];
            object_free(&hook_result_schema, verdict);
            object_copy(&hook_result_schema, verdict, result);
            *VEC_ADD(&(*held)->verdicts.spared) = ask->job;
        }
    }
}

bool hooks_spare(const struct call *call, const struct live_job *job)
{
    if (call->event->verdicts)
        VEC_EACH (id, &call->event->verdicts->spared)
            if (*id == job->job.id)
                return true;
    return false;
}

void cancels_take_answer(struct core *core, int64_t job, int64_t serial)
{
    VEC_EACH (held, &core->hooking->cancels) {
        struct asks *awaited = &(*held)->awaited;
        for (size_t i = awaited->count; serial >= (*held)->serial && i-- > 0;)
            if (awaited->items[i].job == job)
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
    VEC_FREE(&held->verdicts.spared);
    VEC_FREE(&held->awaited);
    free(held);
}

static bool is_ready(const struct core *core, const struct held_cancel *held)
{
    VEC_EACH (ask, &held->awaited)
        if (can_answer(core, ask->job))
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

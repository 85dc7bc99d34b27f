/* REQUEST_SWAP and REQUEST_RUN: the two ways to take a job out of its turn. */

#include "core/admit.h"
#include "core/jobs.h"
#include "core/run.h"
#include "sched/explain.h"
#include "sched/line.h"

static void swap(int64_t *a, int64_t *b)
{
    int64_t was = *a;
    *a = *b;
    *b = was;
}

bool on_swap(struct call *call, struct error *err)
{
    const struct job_refs *targets = &call->request->targets;
    struct live_job *jobs[2];
    if (targets->count != 2 || targets->items[0].tasks || targets->items[1].tasks)
        return FAIL(err, ERR_USAGE, "name two whole jobs");
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        const struct job *job = call_find_job(call, targets->items[i].id);
        if (!call_may_change(call, job, err))
            return false;
        if (job->state != JOB_PENDING)
            return FAIL(err, ERR_JOB_STATE, "only jobs that are waiting can change places");
        jobs[i] = job_find(call->core, job->id);
    }
    swap(&jobs[0]->job.position, &jobs[1]->job.position);
    swap(&jobs[0]->job.aged_from, &jobs[1]->job.aged_from);
    job_changed(call->core, jobs[0]);
    job_changed(call->core, jobs[1]);
    return true;
}

/* With `force`, on the cluster as if it were empty, and whatever the pools hold. */
static bool find_room(const struct call *call, struct live_job *job, const struct shape *shape,
                      struct plan *plan, struct error *err)
{
    const struct core *core = call->core;
    struct buf cause = {0};
    if (call->request->force) {

        *plan = (struct plan){shape, job->queue, core->now, shape->duration};
        return place(&(struct trial){&core->cluster, shape, job->queue, VIEW_EMPTY,
                                     .past_limits = true, .any_queue = true},
                     &plan->placement) ||
               FAIL(err, ERR_NO_ROOM,
                    "those hosts are down, offline, or too small even when empty, or their GPUs "
                    "are in use");
    }
    if (plan_now(&core->cluster, shape, core->now, plan))
        return true;
    explain_room(&core->cluster, job, &cause);
    error_set(err, ERR_NO_ROOM, "", "%s", buf_text(&cause));
    buf_free(&cause);
    return false;
}

bool on_run(struct call *call, struct live_job *job, struct error *err)
{
    struct core *core = call->core;
    if (call->role < ROLE_OPERATOR)
        return FAIL(err, ERR_DENIED, "only an operator or a manager may run a job out of turn");
    if (job->job.state != JOB_PENDING || core->cluster.settings.closing)
        return FAIL(err, ERR_JOB_STATE, "only a waiting job can be started");
    if (job->queue->queue.queue_type == QUEUE_ROUTE)
        return FAIL(err, ERR_JOB_STATE, "the job is in a routing queue: move it first");

    struct shape key = line_key(&core->cluster, job, true);
    struct plan plan = {0};
    key.inside = call->request->force ? NULL : key.inside;
    object_copy(&demand_schema, &key.demand,
                call->request->force ? &call->request->job.demand : &job->job.demand);
    bool ok = !call->request->force || admit_demand(call, &key.demand, err);
    struct shape *shape = ok ? shape_new(&core->cluster, &key) : NULL;
    ok = shape && find_room(call, job, shape, &plan, err);
    if (ok && call->request->force) {
        object_free(&demand_schema, &job->job.demand);
        object_copy(&demand_schema, &job->job.demand, &key.demand);
        job_drop_demand_spellings(&job->job);
    }
    if (ok) {
        core_log(core, "%s ran job %lld out of turn", call->caller->user, (long long)job->job.id);
        run_start(core, job, &plan);
    }
    placement_free(&plan.placement);
    shape_free(shape);
    object_free(&demand_schema, &key.demand);
    shape_free_key(&key);
    return ok;
}

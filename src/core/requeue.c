/* REQUEST_REQUEUE. The job keeps its id and its place in line, and may start again at once. */

#include "core/admit.h"
#include "core/jobs.h"
#include "core/run.h"

static bool check(const struct call *call, const struct job *job, struct error *err)
{
    if (!job->rerunnable && !(call->request->force && call->role >= ROLE_OPERATOR))
        return FAIL(err, ERR_NOT_RERUNNABLE,
                    "the job was submitted as not rerunnable: alter that first, or submit it anew");
    return holds_permitted(call->request->holds, call->role, err);
}

bool on_requeue(struct call *call, struct live_job *job, struct error *err)
{
    struct run *run = &job->job.run;
    if (job->job.state == JOB_PENDING)
        return FAIL(err, ERR_JOB_STATE, "the job is already waiting to run");
    /* Or a job that requeues itself on TERM could never be cancelled. */
    if (run->outcome == OUTCOME_CANCELLED)
        return FAIL(err, ERR_JOB_STATE, "the job is being cancelled");
    if (!check(call, &job->job, err))
        return false;
    holds_add(call, &job->job, call->request->holds);
    run->requeue = true;
    if (job->job.state == JOB_RUNNING)
        run_stop(call->core, job, OUTCOME_REQUEUED, call->caller);
    job_changed(call->core, job);
    if (call->request->force)
        run_abandon(call->core, job);
    return true;
}

bool on_requeue_finished(struct call *call, const struct job *job, struct error *err)
{
    struct core *core = call->core;
    struct job copy;
    if (!call->request->revive)
        return refuse_finished(call, job, err);
    object_copy(&job_schema, &copy, job);
    if (!check(call, job, err) || !admit_to_queue(call, &copy, err)) {
        object_free(&job_schema, &copy);
        return false;
    }
    struct live_job *live = job_find(core, job->id);
    if (live)
        object_free(&job_schema, &copy);
    else
        live = job_add(core, &copy);
    core_emit(core, (struct effect){EFFECT_KEEP_FILES, .files_of = job});
    live->job.holds &= ~(unsigned)HOLD_USER;
    holds_add(call, &live->job, call->request->holds);
    run_requeue(core, live);
    return true;
}

/* REQUEST_CANCEL, and REQUEST_CLOSE, which cancels everything that runs. */

#include "core/access.h"
#include "core/array.h"
#include "core/call.h"
#include "core/depend.h"
#include "core/hook.h"
#include "core/jobs.h"
#include "core/mail.h"
#include "core/run.h"
#include "core/steps.h"

static void mark_cancelled(struct run *run, const struct identity *by)
{
    run->outcome = OUTCOME_CANCELLED;
    run->requeue = false;
    object_free(&identity_schema, &run->stopped_by);
    if (by)
        object_copy(&identity_schema, &run->stopped_by, by);
}

void cancel_waiting(struct core *core, struct live_job *job, const struct identity *by)
{
    struct run *run = &job->job.run;
    mark_cancelled(run, by);
    if (job_is_array(&job->job)) {
        /* Its outcome waits for its last task. */
        run->outcome = OUTCOME_NONE;
        array_cancel_waiting(core, job, NULL);
    } else {
        run->ended = core->now;
        run_finish(core, job);
    }
}

bool on_cancel_tasks(struct call *call, struct live_job *array, const struct ints *indices)
{
    if (indices)
        return array_cancel_waiting(call->core, array, indices) > 0;
    array->job.run.mailed |= call->request->no_mail ? MAIL_ANY_END : 0;
    job_announce_by(call->core, array, NEWS_CANCELLING, call->caller, NULL);
    cancel_waiting(call->core, array, call->caller);
    return true;
}

void cancel_job(struct core *core, struct live_job *job, const struct identity *by)
{
    struct run *run = &job->job.run;
    if (job->job.state != JOB_ENDING || run->requeue)
        job_announce_by(core, job, NEWS_CANCELLING, by, NULL);
    if (job->job.state == JOB_PENDING) {
        cancel_waiting(core, job, by);
    } else if (job->job.state == JOB_RUNNING) {
        run_stop(core, job, OUTCOME_CANCELLED, by);
    } else if (run->requeue) {
        mark_cancelled(run, by);
        job_changed(core, job);
    }
}

static void purge(struct core *core, const struct job *job)
{
    struct live_job *live = job_find(core, job->id);
    depend_settle(core);
    steps_turn(core);
    /* Saving it first records that its id was used. */
    jobs_save(core);
    core_delete(core, RECORD_JOB, job);
    if (live)
        job_drop(core, live);
}

bool on_cancel(struct call *call, struct live_job *job, struct error *err)
{
    if (hooks_spare(call, job))
        return FAIL(err, ERR_STOP_REFUSED, "a hook has refused to stop it");
    job->job.run.mailed |= call->request->no_mail ? MAIL_ANY_END : 0;
    cancel_job(call->core, job, call->caller);
    if (call->request->force && job->job.state == JOB_ENDING)
        run_abandon(call->core, job);
    if (call->request->purge && job->job.state == JOB_FINISHED)
        purge(call->core, &job->job);
    return true;
}

bool on_cancel_finished(struct call *call, const struct job *job, struct error *err)
{
    if (!call->request->purge)
        return refuse_finished(call, job, err);
    purge(call->core, job);
    return true;
}

void cluster_close(struct core *core, const struct identity *by)
{
    core->cluster.settings.closing = true;
    EACH_JOB (job, core)
        if (job->job.state == JOB_RUNNING)
            cancel_job(core, job, by);
}

bool on_close(struct call *call, struct error *err)
{
    if (!access_is_admin(call->core, call->caller))
        return FAIL(err, ERR_DENIED, "only root or the cluster's owner may stop it");
    cluster_close(call->core, call->caller);
    return true;
}

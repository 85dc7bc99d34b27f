/* REQUEST_HOLD and REQUEST_RELEASE. A hold on a running job is recorded, and keeps it from running
 * again. */

#include "core/hold.h"
#include "core/call.h"
#include "core/event_feed.h"
#include "core/jobs.h"

bool holds_permitted(unsigned holds, enum role role, struct error *err)
{
    if (holds & HOLD_SYSTEM && role < ROLE_MANAGER)
        return FAIL_ABOUT(err, ERR_DENIED, "holds", "only a manager may set or lift a system hold");
    if (holds & HOLD_OPERATOR && role < ROLE_OPERATOR)
        return FAIL_ABOUT(err, ERR_DENIED, "holds",
                          "only an operator or a manager may set or lift an operator's hold");
    return true;
}

void job_hold(const struct core *core, struct job *job, unsigned holds, const char *by)
{
    job->holds |= holds;
    job->held_at = core->now;
    text_set(&job->held_by, by);
}

void job_lift_holds(struct job *job, unsigned holds)
{
    job->holds &= ~holds;
    if (job->holds == 0) {
        text_set(&job->held_by, NULL);
        job->held_at = 0;
    }
}

void holds_add(struct call *call, struct job *job, unsigned holds)
{
    if (holds)
        job_hold(call->core, job, holds, call->caller->user);
}

bool on_hold(struct call *call, struct live_job *job, struct error *err)
{
    if (!holds_permitted(call->request->holds, call->role, err))
        return false;
    holds_add(call, &job->job, call->request->holds);
    feed_note_job(call->core, &job->job, FEED_JOB_HELD);
    job_changed(call->core, job);
    return true;
}

bool on_release(struct call *call, struct live_job *job, struct error *err)
{
    if (!holds_permitted(call->request->holds & job->job.holds, call->role, err))
        return false;
    if (job->job.holds && !(job->job.holds & ~call->request->holds))
        feed_note_job(call->core, &job->job, FEED_JOB_RELEASED);
    job_lift_holds(&job->job, call->request->holds);
    if (job->job.holds == 0) {
        job->job.start_failures = 0;
        job->job.claim_spent = false;
    }
    job_changed(call->core, job);
    return true;
}

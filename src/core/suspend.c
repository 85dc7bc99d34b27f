/* REQUEST_SUSPEND and REQUEST_RESUME. */

#include <inttypes.h>

#include "core/call.h"
#include "core/jobs.h"
#include "core/yield.h"

static bool check_role(const struct call *call, struct error *err)
{
    return call->role >= ROLE_OPERATOR ||
           FAIL(err, ERR_DENIED, "only an operator or a manager may suspend or resume a job");
}

static enum keeper keeper_of(const struct call *call)
{
    return MAX_OF(call->request->keeper, KEEPER_OPERATOR);
}

bool on_suspend(struct call *call, struct live_job *job, struct error *err)
{
    if (!check_role(call, err))
        return false;
    if (job->job.state != JOB_RUNNING)
        return FAIL(err, ERR_JOB_STATE, "only a running job can be suspended: hold one that waits");
    yield_suspend(call->core, job, keeper_of(call), call->caller->user);
    return true;
}

bool on_resume(struct call *call, struct live_job *job, struct error *err)
{
    struct yielding *yielding = &job->job.run.yielding;
    if (!check_role(call, err))
        return false;
    if (!job_is_suspended(&job->job))
        return FAIL(err, ERR_JOB_STATE, "the job is not suspended");
    if (MAX_OF(yielding->keeper, KEEPER_OPERATOR) != keeper_of(call))
        return FAIL_ABOUT(err, ERR_JOB_STATE, "keeper",
                          "the job was %s for maintenance: resume it in the same way",
                          yielding->keeper == KEEPER_MAINTENANCE ? "suspended" : "not suspended");
    if (!yielding->keeper && yielding->job)
        return FAIL(err, ERR_JOB_STATE,
                    "the job was suspended to make room for job %" PRId64
                    ": it resumes by itself when it has its room again",
                    yielding->job);
    yielding->keeper = KEEPER_NONE;
    job->returns = 0;
    job_changed(call->core, job);
    return true;
}

/* REQUEST_SIGNAL. The signal is stored with the run, so a crash cannot lose it or send it twice. */

#include "core/call.h"
#include "core/jobs.h"
#include "core/run.h"

bool on_signal(struct call *call, struct live_job *job, struct error *err)
{
    if (job->job.state == JOB_PENDING)
        return FAIL(err, ERR_JOB_STATE, "the job has not started, so it has no process to signal");
    job->job.run.signal = call->request->signal;
    job->job.run.signal_serial++;
    job_changed(call->core, job);
    run_steer(call->core, job);
    return true;
}

/* REQUEST_SIGNAL. The signal is stored with the run, so a crash cannot lose it or send it twice.
 * There is room for one, so while the node is away a second is refused. */

#include "core/call.h"
#include "core/jobs.h"
#include "core/run.h"

bool on_signal(struct call *call, struct live_job *job, struct error *err)
{
    if (job->job.state == JOB_PENDING)
        return FAIL(err, ERR_JOB_STATE, "the job has not started, so it has no process to signal");
    const struct live_node *node =
        cluster_node(&call->core->cluster, job->job.run.parts.items[0].node);
    bool is_away = node && !node->link;
    if (is_away && job->job.run.signal_serial &&
        job->job.run.signal_time >= node->node.state_changed)
        return FAIL(err, ERR_BUSY,
                    "node %s is down, and a signal already waits for it: try again when it is up",
                    node->node.name);
    job->job.run.signal_time = call->core->now;
    job->job.run.signal = call->request->signal;
    job->job.run.signal_serial++;
    job_changed(call->core, job);
    run_steer(call->core, job);
    return true;
}

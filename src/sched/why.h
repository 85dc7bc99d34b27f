/* The long answer to why a job is waiting: the nodes by what they lack, who is ahead, and what the
 * job could ask for instead. Each remedy has been tried with the placement that a pass would use.
 */
#pragma once

#include "model/why.h"
#include "sched/cluster.h"

/* For a PENDING job. It books and drops its own plans, and changes nothing else. */
void why_work_out(struct cluster *cluster, const struct live_job *job, int64_t now,
                  struct why *why);

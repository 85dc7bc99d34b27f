/* One scheduling pass: ready jobs are taken in order of rank, and each starts on the first nodes
 * that fit. A job that must wait keeps the nodes that it would use on an empty cluster from those
 * behind it, so they cannot starve it, and may still start elsewhere. */
#pragma once

#include "sched/place.h"

/* Must charge the placement to its nodes, and take the job out of `ready`. */
typedef void start_fn(void *context, struct live_job *job, const struct placement *placement);

void pass_run(struct cluster *cluster, start_fn *start, void *context);

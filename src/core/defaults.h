/* What a queue, and behind it the server, gives a job that does not ask. */
#pragma once

#include "sched/cluster.h"

/* Can be repeated. */
void defaults_apply(const struct cluster *cluster, const struct queue *queue, struct job *job);

/* What a waiting job could ask for instead. Each remedy has been tried against its queues' limits,
 * and with the placement that a pass would use. */
#pragma once

#include "model/why.h"
#include "sched/cluster.h"

/* Goes by the calendar as it is booked. `caveat` says what must change besides. */
void remedy_find(const struct cluster *cluster, const struct live_job *job, int64_t now,
                 const char *caveat, struct why *why);

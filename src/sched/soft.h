/* Which runs are over a soft limit. Of an owner's runs, only the youngest are: as many as it takes
 * to bring the rest within the limit. */
#pragma once

#include "sched/cluster.h"

/* Sets `traits` and `traits_after` in every started job. */
void soft_mark(struct cluster *cluster);

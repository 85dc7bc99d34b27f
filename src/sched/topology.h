/* Which of a node's CPUs a part gets: near its GPUs, clear of those that idle GPUs will want, and
 * in as few NUMA nodes and cores as they can be. A flat node with no GPUs gives its lowest. */
#pragma once

#include "sched/cluster.h"

/* Adds up to `count` of `from` to the part's slots. Both return how many are still lacking. */
int64_t slots_pick(const struct live_node *node, const struct spans *from, int64_t count,
                   struct part *part);
int64_t slots_pick_lowest(const struct spans *from, int64_t count, struct spans *slots);

/* How many numbers two sets share. */
int64_t slots_in_common(const struct spans *a, const struct spans *b);

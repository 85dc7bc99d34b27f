/* How a node's CPUs are grouped. Slots are numbered so that each core, NUMA node and socket is a
 * run of them, and a grouping is just the slots at which its runs start. */
#pragma once

#include "model/gpu.h"

/* The values are sent: add new ones at the end. */
enum tier { TIER_THREAD, TIER_CORE, TIER_NUMA, TIER_SOCKET };

/* All zeros stands for one socket of cores that have one thread each. */
struct topology {
    int64_t cpus;
    struct spans cores;
    struct spans numa;
    struct spans sockets;
    struct gpus gpus; /* as discovered */
};

extern const struct schema topology_schema;

/* Whether it tells nothing of a node with that many CPUs. */
bool topology_is_flat(const struct topology *topology, int64_t cpus);
/* How many cores, say, a node with that many CPUs has. */
int64_t topology_count(const struct topology *topology, int64_t cpus, enum tier tier);
/* The slots of the core, say, that `slot` is in. */
struct span topology_block(const struct topology *topology, enum tier tier, int64_t slot);

/* Fills the empty `own` with a task's turn at `all`: the `each` that follow those of the tasks
 * before it on its node, going round again when they run out. With 0 it gets an even share. `all`
 * is a step's slots or its GPUs. */
void topology_deal(const struct spans *all, int64_t task, int64_t tasks, int64_t each,
                   struct spans *own);
/* Adds to a task's slots the rest of their cores, say, as far as those are in `all`. */
void topology_widen(const struct topology *topology, enum tier tier, const struct spans *all,
                    struct spans *own);

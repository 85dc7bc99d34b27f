/* Which of a node's GPUs a part gets: of the types that it asks for, and as far as they can be,
 * beside one another and beside free CPUs. */
#pragma once

#include "sched/room.h"

/* For a part that has its counts, and will have that many CPUs. It gives the indices, and puts the
 * counts right by them. It takes none that is held. */
void gpus_pick(const struct trial *trial, const struct live_node *node, int64_t cpus,
               struct part *part);

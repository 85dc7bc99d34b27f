/* Placement: which nodes a demand gets. Nodes are tried in order, and the first that fit are taken.
 */
#pragma once

#include "sched/room.h"

struct share {
    struct live_node *node;
    struct ints chunks; /* how many of each group */
    struct room left;   /* while placing */
    int64_t placed;     /* chunks of all groups */
};

/* The first share has the first chunk. */
struct placement {
    VEC_FIELDS(struct share);
};

/* Fills the empty `placement`, which stays empty if the demand does not fit. */
bool place(const struct cluster *cluster, const struct demand *demand, enum view view,
           struct placement *placement);
bool place_would_fit(const struct cluster *cluster, const struct demand *demand, enum view view);
void placement_free(struct placement *placement);

/* What the share takes from its node. */
struct room share_size(const struct share *share, const struct demand *demand);

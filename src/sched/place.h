/* Placement: which nodes a shape gets. Nodes are tried in the order of the cluster's `by_fill`. */
#pragma once

#include "sched/room.h"

struct share {
    struct live_node *node;
    struct ints chunks; /* how many of each group */
    struct room left;   /* while placing */
    int64_t placed;     /* chunks of all groups */
    bool is_first;      /* it was tested as the job's first node */
};

/* The first share has the first chunk. */
struct placement {
    VEC_FIELDS(struct share);
};

/* Fills the empty `placement`, which stays empty if the shape does not fit. Pools are not tested.
 */
bool place(const struct trial *trial, struct placement *placement);
/* With the pools. */
bool place_would_fit(const struct trial *trial);
void placement_free(struct placement *placement);

/* What the share takes from its node; the first two are CPUs and memory. */
void share_amounts(const struct share *share, const struct shape *shape, struct amounts *amounts);
/* The same as a part, with no slots. */
void share_part(const struct cluster *cluster, const struct share *share, const struct shape *shape,
                struct part *part);

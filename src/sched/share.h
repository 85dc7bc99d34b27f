/* A share is what a job gets of one node, and a placement is its shares. */
#pragma once

#include "sched/room.h"

struct share {
    struct live_node *node;
    struct ints chunks; /* how many of each group */
    struct room left;   /* while placing */
    int64_t placed;     /* chunks of all groups */
    bool is_first;      /* it was tested as the job's first node */
    unsigned
        extra_gpu; /* if it has one more than an even share: a bit for each dimension of that */
};

/* The first share has the first chunk. */
struct placement {
    VEC_FIELDS(struct share);
};

void placement_free(struct placement *placement);

/* How many more chunks of the group fit. */
int64_t share_holds(const struct trial *t, const struct share *share, size_t group);
/* A negative count takes chunks back. */
void share_put(struct share *share, const struct shape *shape, size_t group, int64_t count);

/* What the share takes from its node; the first two are CPUs and memory. */
void share_amounts(const struct share *share, const struct shape *shape, struct amounts *amounts);
/* The shape's totals, raised to what the placement really takes. */
void placement_totals(const struct placement *placement, const struct shape *shape,
                      struct amounts *totals);
/* A share as a part, with no slots. */
void share_part(const struct cluster *cluster, const struct share *share, const struct shape *shape,
                struct part *part);
/* With slots and GPUs, for a run from now until `end`. It takes none of them. */
void share_assign(const struct cluster *cluster, const struct share *share,
                  const struct shape *shape, int64_t end, struct part *part);

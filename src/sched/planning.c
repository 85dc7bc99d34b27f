#include "sched/planning.h"

/* An answer is dear if it takes one of this many parts of a slice. */
enum { SLICE_PARTS = 8 };

void planning_spend(const struct cluster *cluster, int64_t work)
{
    cluster->planning->work += work;
}

bool planning_is_spent(const struct cluster *cluster)
{
    const struct planning *planning = cluster->planning;
    return planning->slice && planning->work - planning->turn_began >= planning->slice;
}

struct memo memo_make(const struct cluster *cluster, int64_t began, int64_t now)
{
    int64_t slice = cluster->planning->slice;
    int64_t cost = cluster->planning->work - began;
    bool is_dear = slice && cost * SLICE_PARTS >= slice;
    return (struct memo){cluster->version, cluster->layout, now,
                         is_dear ? MIN_OF(1 + 2 * cost / slice, LONGEST_MEMO) : 0};
}

bool memo_is_young(const struct memo *memo, int64_t now)
{
    return memo->made <= now && now < memo->made + memo->life;
}

bool memo_stands(const struct cluster *cluster, const struct memo *memo, int64_t now)
{
    return memo->version == cluster->version ||
           (memo->layout == cluster->layout && memo_is_young(memo, now));
}

#include "sched/reserved_sweep.h"

enum { EXACT_WORK = 50000 }; /* in nodes tested */

static int64_t cpus_held(const struct live_reservation *live)
{
    int64_t cpus = 0;
    VEC_EACH (holding, &live->holdings)
        if ((*holding)->node && (*holding)->stock->gives_cpus)
            cpus += MIN_OF(holding_amount(*holding, RESOURCE_CPUS),
                           stock_capacity((*holding)->stock, RESOURCE_CPUS));
    return cpus;
}

static void find_walls(const struct cluster *cluster, const struct shape *shape,
                       struct sweep_guide *guide)
{
    int64_t spare = -shape->cpus;
    VEC_EACH (node, &cluster->nodes)
        spare += (*node)->stock.gives_cpus ? stock_capacity(&(*node)->stock, RESOURCE_CPUS) : 0;
    VEC_EACH (live, cluster->reservations)
        if (cpus_held(*live) > spare)
            *VEC_ADD(&guide->walls) = &(*live)->reservation;
}

bool reserved_stop_is_worth_trying(const struct cluster *cluster, const struct shape *shape,
                                   const struct sweep *sweep, int64_t end,
                                   struct sweep_guide *guide)
{
    struct period next;
    if (cluster->reservations->count == 0 || shape->inside || shape->intrudes)
        return true;
    /* Most jobs fit at their first. */
    if (guide->tries == 1 && guide->passed++ == 0)
        find_walls(cluster, shape, guide);
    VEC_EACH (wall, &guide->walls)
        if (reserved_period(*wall, sweep->time, &next) && next.start < end)
            return false;
    if (sweep->next && guide->stride && guide->passed++ < guide->stride)
        return false;
    guide->passed = 0;
    if (++guide->tries * (int64_t)cluster->nodes.count > EXACT_WORK)
        guide->stride = 2 * guide->stride + 1;
    return true;
}

#include "model/scale.h"

#include "base/units.h"

_Static_assert(MOST_SECONDS <= UINT32_MAX, "a scale holds any walltime");

static bool is_simple(const struct demand *demand)
{
    return demand->chunks.count == 1 && !demand->required_hosts.count && !demand->constraint &&
           !demand->gpus && !demand->cpus_per_gpu && !demand->mem_per_gpu;
}

static int64_t *memory_of(struct demand *demand)
{
    if (demand->chunks.items->mem)
        return &demand->chunks.items->mem;
    return demand->mem_per_node ? &demand->mem_per_node : &demand->mem_per_cpu;
}

/* Leaves one unit, if the amount is a whole number of them. */
static uint32_t take(int64_t *amount, int64_t unit)
{
    int64_t factor = *amount / unit;
    if (factor < 1 || factor > UINT32_MAX || *amount % unit)
        return 1;
    *amount = unit;
    return (uint32_t)factor;
}

static uint32_t take_width(struct demand *demand)
{
    int64_t *count = &demand->chunks.items->count;
    if (!demand->max_nodes)
        return demand->min_nodes <= 1 ? take(count, 1) : 1;
    if (demand->max_nodes < 0 || demand->min_nodes != demand->max_nodes ||
        *count % demand->max_nodes)
        return 1;
    uint32_t width = take(&demand->max_nodes, 1);
    demand->min_nodes /= width;
    *count /= width;
    return width;
}

struct scale scale_take(struct demand *demand, int64_t walltime)
{
    struct scale scale = {1, 1, 1, (uint32_t)walltime};
    if (!is_simple(demand))
        return scale;
    scale.width = take_width(demand);
    /* Limits count the whole nodes that it is given, and asking for less may get it larger ones. */
    if (demand->exclusive || demand->all_mem)
        return scale;
    scale.cpus = take(&demand->chunks.items->cpus, 1);
    scale.mem = take(memory_of(demand), MIB);
    return scale;
}

void scale_apply(const struct scale *scale, struct job *job)
{
    struct demand *demand = &job->demand;
    job->walltime = scale->seconds;
    if (!is_simple(demand))
        return;
    demand->chunks.items->count *= scale->width;
    demand->min_nodes *= demand->max_nodes ? scale->width : 1;
    demand->max_nodes *= scale->width;
    demand->chunks.items->cpus *= scale->cpus;
    *memory_of(demand) *= scale->mem;
}

bool scales_cover(const struct scales *scales, const struct scale *scale)
{
    VEC_EACH (other, scales)
        if (scale_is_within(other, scale))
            return true;
    return false;
}

void scales_add(struct scales *scales, const struct scale *scale)
{
    if (scales_cover(scales, scale))
        return;
    for (size_t i = scales->count; i-- > 0;)
        if (scale_is_within(scale, &scales->items[i]))
            VEC_REMOVE(scales, i);
    *VEC_ADD(scales) = *scale;
}

void scales_remove(struct scales *scales, const struct scale *scale)
{
    for (size_t i = scales->count; i-- > 0;)
        if (scale_equal(scale, &scales->items[i]))
            VEC_REMOVE(scales, i);
}

#include "sched/share.h"
#include "sched/gpu_pick.h"

void placement_free(struct placement *placement)
{
    VEC_EACH (share, placement)
        VEC_FREE(&share->chunks);
    VEC_FREE(placement);
}

void share_put(struct share *share, const struct shape *shape, size_t group, int64_t count)
{
    while (share->chunks.count <= group)
        VEC_ADD(&share->chunks);
    share->chunks.items[group] += count;
    share->placed += count;
    for (size_t i = 0; i < shape->dimensions; i++)
        share->left.of[i] -= count * shape->chunk_needs[group].of[i];
}

int64_t share_holds(const struct trial *t, const struct share *share, size_t group)
{
    struct obstacle why;
    return room_holds(t, share->node, &share->left, group, share->placed, 1, &why);
}

void share_amounts(const struct share *share, const struct shape *shape, struct amounts *amounts)
{
    const struct demand *demand = &shape->demand;
    const struct stock *stock = &share->node->stock;
    struct room total = shape->node_need;
    for (size_t i = 0; i < shape->dimensions; i++) {
        total.of[i] += share->is_first ? shape->first_need.of[i] : 0;
        total.of[i] += share->extra_gpu >> i & 1;
        for (size_t group = 0; group < share->chunks.count; group++)
            total.of[i] += share->chunks.items[group] * shape->chunk_needs[group].of[i];
    }
    int64_t asked = total.of[RESOURCE_CPUS];
    int64_t cpus = MAX_OF(asked, demand->min_node_cpus);
    int64_t spare_mem = share->left.of[RESOURCE_MEM];
    total.of[RESOURCE_CPUS] = demand->exclusive ? stock_capacity(stock, RESOURCE_CPUS) : cpus;
    /* CPUs beyond those of its chunks bring their memory only as far as the node has it. */
    int64_t extra_mem = (total.of[RESOURCE_CPUS] - asked) * demand->mem_per_cpu;
    total.of[RESOURCE_MEM] += demand->all_mem ? spare_mem : MIN_OF(extra_mem, spare_mem);
    for (size_t i = 0; i < shape->dimensions; i++)
        *VEC_ADD(amounts) = (struct amount){shape->resource[i], total.of[i]};
}

void placement_totals(const struct placement *placement, const struct shape *shape,
                      struct amounts *totals)
{
    struct room sum = {{0}};
    struct amount items[COUNT_OF(sum.of)];
    VEC_RESERVE(totals, shape->totals.count);
    VEC_EACH (share, placement) {
        struct amounts amounts = {items, 0, COUNT_OF(items)};
        share_amounts(share, shape, &amounts);
        for (size_t i = 0; i < amounts.count; i++)
            sum.of[i] += amounts.items[i].quantity;
    }
    VEC_EACH (asked, &shape->totals) {
        struct amount *total = VEC_ADD(totals);
        *total = *asked;
        if (total->resource == RESOURCE_NODES)
            total->quantity = (int64_t)placement->count;
        for (size_t i = 0; i < shape->dimensions; i++)
            if (shape->resource[i] == total->resource)
                total->quantity = sum.of[i];
    }
}

void share_part(const struct cluster *cluster, const struct share *share, const struct shape *shape,
                struct part *part)
{
    struct amounts amounts = {0};
    share_amounts(share, shape, &amounts);
    part->node = text_copy(share->node->node.name);
    VEC_EACH (count, &share->chunks)
        *VEC_ADD(&part->chunks) = *count;
    VEC_EACH (amount, &amounts) {
        if (amount->resource == RESOURCE_MEM)
            part->mem = amount->quantity;
        else if (amount->resource != RESOURCE_CPUS && amount->quantity)
            resources_set_amount(&part->resources, cluster_resource_at(cluster, amount->resource),
                                 amount->quantity);
    }
    VEC_FREE(&amounts);
}

void share_assign(const struct cluster *cluster, const struct share *share,
                  const struct shape *shape, int64_t end, struct part *part)
{
    struct amounts amounts = {0};
    share_part(cluster, share, shape, part);
    share_amounts(share, shape, &amounts);
    int64_t cpus = amounts.items ? amounts.items[RESOURCE_CPUS].quantity : 0;
    if (share->node->node.devices.count)
        gpus_pick(&(struct trial){cluster, shape, .view = VIEW_CALENDAR, .end = end}, share->node,
                  cpus, part);
    lodgers_pick_slots(share->node, cpus, end, part);
    VEC_FREE(&amounts);
}

#include "sched/topology.h"

#include "sched/gpu_room.h"

int64_t slots_pick_lowest(const struct spans *from, int64_t count, struct spans *slots)
{
    for (size_t i = 0; i < from->count && count > 0; i++) {
        const struct span *span = &from->items[i];
        int64_t some = MIN_OF(count, span->last - span->first + 1);
        spans_add_run(slots, span->first, span->first + some - 1);
        count -= some;
    }
    return count;
}

/* Returns how many they share. `common` may be NULL. */
static int64_t intersect(const struct spans *a, const struct spans *b, struct spans *common)
{
    int64_t count = 0;
    VEC_EACH (one, a) {
        VEC_EACH (other, b) {
            int64_t first = MAX_OF(one->first, other->first);
            int64_t last = MIN_OF(one->last, other->last);
            count += MAX_OF(last - first + 1, 0);
            if (common && first <= last)
                spans_add_run(common, first, last);
        }
    }
    return count;
}

int64_t slots_in_common(const struct spans *a, const struct spans *b)
{
    return intersect(a, b, NULL);
}

/* The block with the fewest of `from` that still has `count`; or failing that, with the most. */
static int64_t best_block(const struct topology *topology, enum tier tier, const struct spans *from,
                          int64_t count, struct span *best)
{
    struct span block = {.last = -1};
    int64_t most = 0;
    VEC_EACH (run, from) {
        while (block.last < run->last && most != count) {
            block = topology_block(topology, tier, MAX_OF(run->first, block.last + 1));
            int64_t has = slots_in_common(from, &(struct spans){&block, 1});
            if (most < count ? has > most : has >= count && has < most) {
                most = has;
                *best = block;
            }
        }
    }
    return most;
}

/* Moves `count` of `from`, which has as many, to `slots`. */
// NOLINTNEXTLINE(*recursion): once for each tier
static void pack(const struct topology *topology, enum tier tier, struct spans *from, int64_t count,
                 struct spans *slots)
{
    struct span block;
    if (tier == TIER_THREAD || (tier == TIER_CORE && topology->cores.count == 0)) {
        slots_pick_lowest(from, count, slots);
        return;
    }
    if (tier == TIER_SOCKET && best_block(topology, TIER_NUMA, from, count, &block) >= count)
        tier = TIER_NUMA;
    for (int64_t has; count > 0 && (has = best_block(topology, tier, from, count, &block));) {
        struct spans inside = {0};
        intersect(from, &(struct spans){&block, 1}, &inside);
        spans_subtract(from, &inside);
        if (has <= count)
            spans_unite(slots, &inside);
        else
            pack(topology, tier - 1, &inside, count, slots);
        count -= has;
        VEC_FREE(&inside);
    }
}

/* From `from` as far as it is in `within`, which may be NULL, and not in `shunned`. */
static int64_t pick_among(const struct node *node, const struct spans *from,
                          const struct spans *within, const struct spans *shunned, int64_t count,
                          struct spans *slots)
{
    const struct topology *topology = &node->facts.topology;
    struct spans left = {0};
    if (count <= 0)
        return 0;
    intersect(from, within ? within : from, &left);
    spans_subtract(&left, slots);
    spans_subtract(&left, shunned);
    int64_t some = MIN_OF(count, spans_size(&left));
    if (topology_is_flat(topology, node_total_cpus(node)))
        slots_pick_lowest(&left, some, slots);
    else
        pack(topology, TIER_SOCKET, &left, some, slots);
    VEC_FREE(&left);
    return count - some;
}

/* For each GPU that stays idle, what the node keeps for it, from the far end of its CPUs. */
static void find_wanted(const struct live_node *node, const struct spans *from,
                        const struct part *part, struct spans *wanted)
{
    struct spans taken = {0};
    gpus_in_use(node, &taken);
    spans_unite(&taken, &part->gpus);
    VEC_EACH (gpu, &node->node.devices) {
        struct spans near = {0};
        struct spans passed = {0};
        if (!spans_contain(&taken, gpu - node->node.devices.items))
            intersect(from, &gpu->slots, &near);
        spans_subtract(&near, wanted);
        spans_take(&near, spans_size(&near) - node->node.cpus_per_idle_gpu, &passed);
        spans_unite(wanted, &near);
        VEC_FREE(&passed);
        VEC_FREE(&near);
    }
    VEC_FREE(&taken);
}

/* Each of the part's GPUs first has its even share. */
static int64_t pick_near(const struct node *node, const struct spans *from,
                         const struct spans *wanted, int64_t count, struct part *part)
{
    int64_t gpus = spans_size(&part->gpus);
    int64_t each = count / MAX_OF(gpus, 1);
    struct spans near = {0};
    VEC_EACH (gpu, &node->devices) {
        if (!spans_contain(&part->gpus, gpu - node->devices.items))
            continue;
        count += pick_among(node, from, &gpu->slots, wanted, each, &part->slots) - each;
        spans_unite(&near, &gpu->slots);
    }
    count = pick_among(node, from, &near, wanted, count, &part->slots);
    VEC_FREE(&near);
    return count;
}

int64_t slots_pick(const struct live_node *node, const struct spans *from, int64_t count,
                   struct part *part)
{
    static const struct spans none;
    const struct node *own = &node->node;
    if (own->devices.count == 0 && topology_is_flat(&own->facts.topology, 0))
        return slots_pick_lowest(from, count, &part->slots);
    struct spans wanted = {0};
    if (own->cpus_per_idle_gpu)
        find_wanted(node, from, part, &wanted);
    count = pick_near(own, from, &wanted, count, part);
    count = pick_among(own, from, NULL, &wanted, count, &part->slots);
    count = pick_among(own, from, NULL, &none, count, &part->slots);
    VEC_FREE(&wanted);
    return count;
}

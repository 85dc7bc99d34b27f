#include "sched/lodger.h"

#include "sched/scene.h"

enum strength method_strength(enum method method)
{
    static const enum strength restraints[] = {SPARED, LENDS, LENDS, PAUSES};
    return method_evicts(method) ? LEAVES : restraints[method];
}

static bool is_victim(const struct lodger *lodger)
{
    return lodger->exposure.cpus && lodger->job->supposed != SPARED;
}

bool lodger_gives_way(const struct lodger *lodger, int64_t end)
{
    return is_victim(lodger) || (lodger->idle_until && end <= lodger->idle_until);
}

static void find_spare(const struct live_node *node, int64_t end, struct spans *spare)
{
    const struct tenant *tenants = node->node.tenants.items;
    VEC_EACH (index, &node->tangled)
        if (node->lodgers.items[*index].cpus && lodger_gives_way(&node->lodgers.items[*index], end))
            spans_unite(spare, &tenants[*index].slots);
    if (spare->count == 0)
        return;
    VEC_EACH (index, &node->tangled)
        if (node->lodgers.items[*index].cpus &&
            !lodger_gives_way(&node->lodgers.items[*index], end))
            spans_subtract(spare, &tenants[*index].slots);
}

int64_t lodgers_spare_cpus(const struct live_node *node, int64_t end)
{
    struct spans spare = {0};
    find_spare(node, end, &spare);
    int64_t count = spans_size(&spare);
    VEC_FREE(&spare);
    return count;
}

int64_t lodgers_unasked_mem(const struct live_node *node)
{
    int64_t mem = 0;
    VEC_EACH (index, &node->tangled) {
        const struct lodger *lodger = &node->lodgers.items[*index];
        mem +=
            lodger->exposure.restraint == METHOD_SUSPEND && !lodger->mem ? lodger->measured_mem : 0;
    }
    return mem;
}

/* Returns how many are still lacking. */
static int64_t pick_from(const struct spans *from, int64_t lacking, struct spans *slots)
{
    for (size_t i = 0; i < from->count && lacking > 0; i++) {
        const struct span *span = &from->items[i];
        int64_t some = MIN_OF(lacking, span->last - span->first + 1);
        spans_add_run(slots, span->first, span->first + some - 1);
        lacking -= some;
    }
    return lacking;
}

static int64_t pick_new(struct spans *from, int64_t lacking, struct spans *slots)
{
    spans_subtract(from, slots);
    lacking = pick_from(from, lacking, slots);
    VEC_FREE(from);
    return lacking;
}

/* Idle slots go before free ones, since fewer jobs could use them. Victims' slots go after those
 * that the job could have had anyway. */
void lodgers_pick_slots(const struct live_node *node, int64_t count, int64_t end,
                        struct spans *slots)
{
    struct spans others = {0};
    if (node->tangled.count == 0 && !node->spot) {
        count = pick_from(&node->free_slots, count, slots);
    } else {
        int64_t own = node->spot ? MIN_OF(MAX_OF(node->spot->own_cpus, 0), count) : 0;
        count += pick_from(&node->free_slots, own, slots) - own;
        find_spare(node, end, &others);
        for (size_t i = 0; node->spot && i < node->lodgers.count; i++)
            if (!node->lodgers.items[i].is_tangled && is_victim(&node->lodgers.items[i]))
                spans_unite(&others, &node->node.tenants.items[i].slots);
        count = pick_new(&others, count, slots);
        spans_unite(&others, &node->free_slots);
        count = pick_new(&others, count, slots);
    }
    if (count == 0)
        return;
    spans_add_run(&others, node->node.reserved_cpus, node->node.reserved_cpus + MOST_NODE_CPUS);
    pick_new(&others, count, slots);
}

/* From the newest, since short jobs are the many. */
size_t lodgers_find(const struct live_node *node, int64_t job, int64_t run)
{
    const struct tenants *tenants = &node->node.tenants;
    for (size_t i = tenants->count; i-- > 0;)
        if (tenants->items[i].job == job && tenants->items[i].run == run)
            return i;
    return SIZE_MAX;
}

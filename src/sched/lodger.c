#include "sched/lodger.h"

#include <string.h>

#include "sched/scene.h"
#include "sched/topology.h"

enum { MOST_BUNDLES = 4 };

enum strength method_strength(enum method method)
{
    static const enum strength restraints[] = {SPARED, LENDS, LENDS, PAUSES};
    return method_evicts(method) ? LEAVES : restraints[method];
}

bool lodger_is_plain(const struct lodger *lodger)
{
    const struct exposure *exposure = &lodger->exposure;
    return exposure->cpus && !lodger->is_tangled && !exposure->restraint && !exposure->has_notice &&
           !exposure->is_ending;
}

bool exposures_are_alike(const struct exposure *a, const struct exposure *b)
{
    return a->grade == b->grade && a->worth == b->worth &&
           memcmp(a->method, b->method, sizeof a->method) == 0;
}

static struct bundle *bundle_for(struct bundles *bundles, const struct lodger *lodger, size_t index)
{
    const struct exposure *exposure = &lodger->exposure;
    bool is_spread = exposure->cpus > lodger->cpus;
    VEC_EACH (bundle, bundles)
        if (exposures_are_alike(&bundle->kind, exposure) && bundle->is_spread == is_spread &&
            (!is_spread || bundle->kind.cpus == exposure->cpus))
            return bundle;
    struct bundle *bundle = VEC_ADD(bundles);
    *bundle =
        (struct bundle){*exposure, index, .fewest_cpus = lodger->cpus, .is_spread = is_spread};
    return bundle;
}

const struct bundles *lodgers_bundled(struct live_node *node)
{
    struct bundles *bundles = &node->bundles;
    bool is_made = bundles->count;
    for (size_t i = 0; !is_made && !bundles->is_in_vain && i < node->lodgers.count; i++) {
        const struct lodger *lodger = &node->lodgers.items[i];
        struct bundle *bundle = bundle_for(bundles, lodger, i);
        bundle->cpus += lodger->cpus;
        bundle->mem += lodger->mem;
        bundle->fewest_cpus = MIN_OF(bundle->fewest_cpus, lodger->cpus);
        bundle->latest_since = MAX_OF(bundle->latest_since, lodger->exposure.since);
        bundle->cpu_seconds +=
            (double)lodger->cpus * (double)(bundle->kind.since - lodger->exposure.since);
        bundles->is_in_vain = !lodger_is_plain(lodger) || bundles->count > MOST_BUNDLES;
    }
    return bundles->is_in_vain ? NULL : bundles;
}

void lodgers_changed(struct live_node *node)
{
    node->bundles.count = 0;
    node->bundles.is_in_vain = false;
}

static bool is_victim(const struct lodger *lodger)
{
    return lodger->exposure.cpus && lodger->job->supposed != SPARED;
}

bool lodger_gives_way(const struct lodger *lodger, int64_t end)
{
    return is_victim(lodger) || (lodger->idle_until && end <= lodger->idle_until);
}

void slots_keep_offered(const struct live_node *node, struct spans *slots)
{
    struct span outside[] = {{-1, node->node.reserved_cpus - 1, 1},
                             {node_total_cpus(&node->node), UNLIMITED, 1}};
    spans_subtract(slots, &(struct spans){outside, COUNT_OF(outside)});
}

static void find_spare(const struct live_node *node, int64_t end, struct spans *spare)
{
    const struct tenant *tenants = node->node.tenants.items;
    VEC_EACH (index, &node->tangled)
        if (node->lodgers.items[*index].cpus && lodger_gives_way(&node->lodgers.items[*index], end))
            spans_unite(spare, &tenants[*index].slots);
    if (spare->count == 0)
        return;
    slots_keep_offered(node, spare);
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

static int64_t pick_new(const struct live_node *node, struct spans *from, int64_t lacking,
                        struct part *part)
{
    slots_keep_offered(node, from);
    spans_subtract(from, &part->slots);
    lacking = slots_pick(node, from, lacking, part);
    VEC_FREE(from);
    return lacking;
}

/* Idle slots go before free ones, since fewer jobs could use them. Victims' slots go after those
 * that the job could have had anyway. */
void lodgers_pick_slots(const struct live_node *node, int64_t count, int64_t end, struct part *part)
{
    struct spans others = {0};
    if (node->tangled.count == 0 && !node->spot) {
        count = slots_pick(node, &node->free_slots, count, part);
    } else {
        int64_t own = node->spot ? MIN_OF(MAX_OF(node->spot->own_cpus, 0), count) : 0;
        count += slots_pick(node, &node->free_slots, own, part) - own;
        find_spare(node, end, &others);
        for (size_t i = 0; node->spot && i < node->lodgers.count; i++)
            if (!node->lodgers.items[i].is_tangled && is_victim(&node->lodgers.items[i]))
                spans_unite(&others, &node->node.tenants.items[i].slots);
        count = pick_new(node, &others, count, part);
        spans_unite(&others, &node->free_slots);
        count = pick_new(node, &others, count, part);
    }
    if (count == 0)
        return;
    spans_add_run(&others, node->node.reserved_cpus, node->node.reserved_cpus + MOST_NODE_CPUS);
    spans_subtract(&others, &part->slots);
    slots_pick_lowest(&others, count, &part->slots);
    VEC_FREE(&others);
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

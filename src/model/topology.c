#include "model/topology.h"

static const struct attr topology_attrs[] = {
    {ATTR(struct topology, 1, cpus, INT), .max = MOST_NODE_CPUS},
    {ATTR(struct topology, 2, cores, OBJECTS), .schema = &span_schema},
    {ATTR(struct topology, 3, numa, OBJECTS), .schema = &span_schema},
    {ATTR(struct topology, 4, sockets, OBJECTS), .schema = &span_schema},
    {ATTR(struct topology, 5, gpus, OBJECTS), .schema = &gpu_schema},
};
const struct schema topology_schema = SCHEMA("topology", struct topology, topology_attrs);

static const struct spans *starts_of(const struct topology *topology, enum tier tier)
{
    static const struct spans none;
    const struct spans *starts[] = {&none, &topology->cores, &topology->numa, &topology->sockets};
    return starts[tier];
}

/* An admin may give a node more CPUs than its agent knows of. */
bool topology_is_flat(const struct topology *topology, int64_t cpus)
{
    return cpus > topology->cpus ||
           topology->cores.count + topology->numa.count + topology->sockets.count == 0;
}

struct span topology_block(const struct topology *topology, enum tier tier, int64_t slot)
{
    const struct spans *starts = starts_of(topology, tier);
    if (tier <= TIER_CORE && (starts->count == 0 || slot >= topology->cpus))
        return (struct span){slot, slot, 1};
    struct span block = {0, MOST_NODE_CPUS, 1};
    if (slot < topology->cpus)
        block.last = topology->cpus - 1;
    VEC_EACH (run, starts) {
        int64_t step = MAX_OF(run->step, 1);
        if (run->first <= slot)
            block.first = MIN_OF(slot - (slot - run->first) % step, run->last);
        if (run->last > slot) {
            block.last = (run->first > slot ? run->first : block.first + step) - 1;
            break;
        }
    }
    return block;
}

int64_t topology_count(const struct topology *topology, int64_t cpus, enum tier tier)
{
    int64_t count = 0;
    if (topology_is_flat(topology, cpus))
        return tier <= TIER_CORE ? cpus : 1;
    for (int64_t slot = 0; slot < cpus; slot = topology_block(topology, tier, slot).last + 1)
        count++;
    return count;
}

void topology_deal(const struct spans *all, int64_t task, int64_t tasks, int64_t each,
                   struct spans *own)
{
    struct ints numbers = {0};
    spans_expand(all, &numbers);
    int64_t count = (int64_t)numbers.count;
    each = MIN_OF(each ? each : MAX_OF(count / MAX_OF(tasks, 1), 1), count);
    for (int64_t i = 0; i < each; i++)
        spans_add(own, numbers.items[(task * each + i) % count]);
    VEC_FREE(&numbers);
}

void topology_widen(const struct topology *topology, enum tier tier, const struct spans *all,
                    struct spans *own)
{
    struct ints slots = {0};
    spans_expand(all, &slots);
    VEC_EACH (slot, &slots) {
        struct span block = topology_block(topology, tier, *slot);
        if (spans_overlap(own, &(struct spans){&block, 1}))
            spans_add(own, *slot);
    }
    VEC_FREE(&slots);
}

#include "sched/room.h"

static bool is_taken_whole(const struct node *node)
{
    return node->tenants.count && node->tenants.items[0].exclusive;
}

struct room room_free(const struct cluster *cluster, const struct live_node *node, enum view view)
{
    bool as_it_is = view <= VIEW_NOW;
    if ((view != VIEW_WHOLE && !node_takes_jobs(&node->node)) ||
        (view == VIEW_PASS && node->kept_in_pass == cluster->passes) ||
        (as_it_is && is_taken_whole(&node->node)))
        return (struct room){0};
    if (!as_it_is)
        return (struct room){node->cpus, node->mem};
    return (struct room){MAX_OF(node->cpus - node->node.used_cpus, 0),
                         MAX_OF(node->mem - node->node.used_mem, 0)};
}

bool room_on(const struct cluster *cluster, const struct live_node *node, enum view view,
             const struct demand *demand, struct room *room)
{
    *room = room_free(cluster, node, view);
    if (room->cpus < MAX_OF(demand->min_node_cpus, 1) ||
        (demand->exclusive && view <= VIEW_NOW && node->node.tenants.count) ||
        (demand->all_mem && room->mem < node->mem))
        return false;
    room->mem -= demand->mem_per_node;
    return room->mem >= demand->min_node_cpus * demand->mem_per_cpu &&
           !strings_contain(&demand->excluded_hosts, node->node.name);
}

int64_t chunk_mem(const struct chunk *chunk, const struct demand *demand)
{
    return chunk->mem + chunk->cpus * demand->mem_per_cpu;
}

int64_t room_holds(const struct room *room, const struct live_node *node,
                   const struct demand *demand, const struct chunk *chunk, int64_t placed)
{
    if (chunk->host && !text_equal(chunk->host, node->node.name))
        return 0;
    int64_t count = room->cpus / chunk->cpus;
    int64_t mem = chunk_mem(chunk, demand);
    if (mem)
        count = MIN_OF(count, room->mem / mem);
    if (demand->per_node)
        count = MIN_OF(count, demand->per_node - placed);
    return chunk->count == 0 && count < demand->per_node ? 0 : count;
}

/* CPUs and memory that a node keeps for each idle GPU, from chunks that have no GPU there.
 *
 * A chunk with GPUs may take any, unless that would delay a booked job that has none. */

#include "sched/gpu_room.h"

struct keeping {
    const struct trial *trial;
    const struct live_node *node;
    int64_t gpus; /* the resource's index */
    int64_t own;  /* how many the job takes here */
    int64_t resource;
    int64_t each;
};

static int64_t kept_for(const struct keeping *k, int64_t idle)
{
    return k->each * MIN_OF(MAX_OF(idle - k->own, 0), MOST_NODE_GPUS);
}

/* A victim's GPUs would be idle, and keep what it had. So no victim ever leaves less room. */
static int64_t kept_of_victims(const struct keeping *k)
{
    int64_t kept = 0;
    for (size_t i = 0; k->node->spot && i < k->node->lodgers.count; i++) {
        const struct lodger *lodger = &k->node->lodgers.items[i];
        if (!lodger->exposure.cpus || lodger->job->supposed != LEAVES)
            continue;
        int64_t had = k->resource == RESOURCE_CPUS ? lodger->cpus : lodger->mem;
        kept += MIN_OF(had, k->each * use_amount(lodger->use, k->gpus));
    }
    return kept;
}

static int64_t free_at(const struct stock *stock, int64_t resource, int64_t time)
{
    int64_t left = stock_capacity(stock, resource);
    for (const struct use *use = stock->uses; use; use = use->next)
        if (use->start <= time && time < use->end && !use_is_shelved(use) &&
            !(use->job && use->job->supposed == LEAVES))
            left -= use_amount(use, resource);
    return left;
}

/* How much of what the trial sees it may not have. What is free, and what is idle, change at each
 * booking, so each is a moment to look. */
static int64_t withheld(const struct keeping *k)
{
    const struct trial *trial = k->trial;
    const struct stock *stock = &k->node->stock;
    if (trial->view != VIEW_CALENDAR)
        return k->own ? 0 : kept_for(k, stock_capacity(stock, k->gpus));
    int64_t start = trial->sweep ? trial->sweep->time : 0;
    int64_t least = calendar_room(stock, k->resource, trial->sweep, trial->end);
    int64_t left = least;
    if (!k->own) {
        int64_t opening =
            stock->bookings.count ? calendar_room(stock, k->resource, trial->sweep, 0) : least;
        opening -= kept_for(k, calendar_room(stock, k->gpus, trial->sweep, 0)) + kept_of_victims(k);
        left = MIN_OF(left, opening);
    }
    VEC_EACH (booking, &stock->bookings) {
        int64_t time = (*booking)->start;
        if (time <= start || time >= trial->end || use_is_shelved(*booking) ||
            (k->own && use_amount(*booking, k->gpus)))
            continue;
        int64_t then =
            free_at(stock, k->resource, time) - kept_for(k, free_at(stock, k->gpus, time));
        left = MIN_OF(left, then);
    }
    return least - left;
}

static int64_t own_gpus(const struct keeping *k, const struct room *room, size_t group)
{
    const struct shape *shape = k->trial->shape;
    for (size_t i = 0; i < shape->dimensions; i++) {
        if (shape->resource[i] != k->gpus)
            continue;
        int64_t need = shape->node_need.of[i] + shape->chunk_needs[group].of[i];
        int64_t placed = room_of_node(k->trial, k->node, k->gpus) - room->of[i];
        return shape->demand.chunks.count == 1
                   ? need
                   : MAX_OF(placed, 0) + shape->chunk_needs[group].of[i];
    }
    return 0;
}

/* What the job takes of the node however few its chunks. */
static int64_t least_taken(const struct keeping *k, const struct room *room)
{
    const struct demand *demand = &k->trial->shape->demand;
    bool is_cpus = k->resource == RESOURCE_CPUS;
    if (is_cpus ? demand->exclusive : demand->all_mem)
        return room->of[k->resource];
    return demand->min_node_cpus * (is_cpus ? 1 : demand->mem_per_cpu);
}

int64_t gpu_room_less_kept(const struct trial *trial, const struct live_node *node,
                           const struct room *room, size_t group, int64_t count, int64_t wanted,
                           struct obstacle *why)
{
    const struct shape *shape = trial->shape;
    const struct resource_def *def = resource_def_named(&trial->cluster->resources, GPUS);
    if (!def || shape->inside || shape->intrudes || trial->reserving || trial->any_queue)
        return count;
    struct keeping k = {trial, node, def->index};
    k.own = own_gpus(&k, room, group);
    for (k.resource = RESOURCE_CPUS; k.resource <= RESOURCE_MEM; k.resource++) {
        k.each = k.resource == RESOURCE_CPUS ? node->node.cpus_per_idle_gpu
                                             : node->node.mem_per_idle_gpu;
        int64_t left = room->of[k.resource] - (k.each ? withheld(&k) : 0);
        int64_t need = shape->chunk_needs[group].of[k.resource];
        int64_t besides = least_taken(&k, room);
        int64_t fitting = need ? MAX_OF(left, 0) / need : count;
        if ((besides || shape->node_need.of[k.resource]) && left < besides)
            fitting = 0;
        if (fitting < wanted && count >= wanted)
            *why = (struct obstacle){OBSTACLE_KEPT, NULL, k.resource,
                                     MAX_OF(left + shape->node_need.of[k.resource], 0)};
        count = MIN_OF(count, fitting);
    }
    return count;
}

#include "sched/vacancy.h"

#include <string.h>

#include "sched/planning.h"
#include "sched/reserved.h"

#define NODE_OF(link) CONTAINER_OF(link, struct live_node, by_fill)

enum { STEPS_A_TEST = 4 };

void vacancy_summarise(struct tree_link *link)
{
    struct vacancy best = NODE_OF(link)->vacancy;
    for (size_t side = 0; side < 2; side++) {
        if (!link->child[side])
            continue;
        const struct vacancy *below = &NODE_OF(link->child[side])->best_vacancy;
        best = (struct vacancy){MAX_OF(best.cpus, below->cpus), MAX_OF(best.until, below->until),
                                MAX_OF(best.lasting_cpus, below->lasting_cpus),
                                MAX_OF(best.closes, below->closes)};
    }
    NODE_OF(link)->best_vacancy = best;
}

static bool is_indexed(const struct use *booking)
{
    return booking->sheaf && booking->sheaf->is_indexed;
}

static int64_t unused_at(const struct stock *stock, int64_t time)
{
    int64_t cpus = stock_capacity(stock, RESOURCE_CPUS);
    for (const struct use *use = stock->uses; use; use = use->next)
        if ((use->start == 0 || is_indexed(use)) && use->start <= time && time < use->end)
            cpus -= use_amount(use, RESOURCE_CPUS);
    return cpus;
}

static void cut(struct vacancy *vacancy, int64_t time, int64_t cpus)
{
    if (cpus < vacancy->cpus && time < vacancy->until) {
        vacancy->until = time;
        vacancy->lasting_cpus = cpus;
    }
    if (cpus <= 0)
        vacancy->closes = MIN_OF(vacancy->closes, time);
}

void vacancy_measure(const struct cluster *cluster, struct live_node *node)
{
    const struct stock *stock = &node->stock;
    int64_t ever = node->free_cpus ? UNLIMITED : 0;
    struct period next;
    node->vacancy = (struct vacancy){node->free_cpus, ever, node->free_cpus, ever};
    if (!node->free_cpus || node->tangled.count)
        return;
    VEC_EACH (booking, &stock->bookings)
        if (is_indexed(*booking))
            cut(&node->vacancy, (*booking)->start, unused_at(stock, (*booking)->start));
    VEC_EACH (holding, &stock->holdings)
        if (reserved_period(&(*holding)->of->reservation, cluster->reservations->now, &next))
            cut(&node->vacancy, next.start,
                stock_capacity(stock, RESOURCE_CPUS) - holding_amount(*holding, RESOURCE_CPUS));
}

void vacancy_update(const struct cluster *cluster, struct live_node *node)
{
    vacancy_measure(cluster, node);
    for (struct tree_link *link = &node->by_fill; link; link = link->parent) {
        struct vacancy before = NODE_OF(link)->best_vacancy;
        vacancy_summarise(link);
        if (memcmp(&before, &NODE_OF(link)->best_vacancy, sizeof before) == 0)
            return;
    }
}

int64_t vacancy_least_cpus(const struct cluster *cluster, const struct shape *shape, size_t group)
{
    const struct demand *demand = &shape->demand;
    const struct chunk *chunk = &demand->chunks.items[group];
    int64_t chunks = chunk->count ? 1 : demand->per_node;
    /* Even if all its other nodes are of the largest. */
    if (chunk->count && chunk->cpus > 0 && demand->max_nodes && demand->chunks.count == 1)
        chunks = MAX_OF(chunks, chunk->count - (demand->max_nodes - 1) *
                                                   (cluster->largest_node / chunk->cpus));
    int64_t cpus = MAX_OF(chunks * chunk->cpus, demand->min_node_cpus);
    return demand->exclusive ? MAX_OF(cpus, cluster->smallest_node) : cpus;
}

/* Whether all the bookings that it goes by count at present. */
static bool holds_now(const struct calendar *calendar)
{
    VEC_EACH (sheaf, &calendar->sheaves)
        if ((*sheaf)->is_indexed && (*sheaf)->is_shelved)
            return false;
    return true;
}

struct wish vacancy_wish(const struct trial *trial, size_t group)
{
    const struct shape *shape = trial->shape;
    int64_t chunk_cpus = shape->demand.chunks.items[group].cpus;
    struct wish wish = {chunk_cpus, 0, MAX_OF(chunk_cpus, 1), shape->demand.per_node};
    /* These go by which nodes come up first, even if those are of no use. */
    if (shape->demand.group || shape->has_first_need)
        return wish;
    wish.cpus = vacancy_least_cpus(trial->cluster, shape, group);
    if (!shape->inside && !shape->intrudes && !trial->past_reservations &&
        !trial->only_open_reservations && holds_now(&trial->cluster->calendar))
        wish.end = trial->end;
    return wish;
}

static int64_t cpus_until(const struct vacancy *vacancy, int64_t end)
{
    if (end > vacancy->closes)
        return 0;
    return end > vacancy->until ? vacancy->lasting_cpus : vacancy->cpus;
}

static bool may_hold_one(const struct tree_link *link, const void *context)
{
    const struct wish *wish = context;
    return cpus_until(&NODE_OF(link)->best_vacancy, wish->end) >= wish->cpus;
}

static struct tree_link *first_link(const struct cluster *cluster, const struct wish *wish)
{
    struct tree_link *link = cluster->by_fill.root;
    if (!link || !may_hold_one(link, wish))
        return NULL;
    while (link->child[0] && may_hold_one(link->child[0], wish))
        link = link->child[0];
    return link;
}

struct live_node *vacancy_next(const struct cluster *cluster, const struct live_node *after,
                               const struct wish *wish)
{
    struct tree_link *link =
        after ? tree_next_where(&after->by_fill, may_hold_one, wish) : first_link(cluster, wish);
    int64_t steps = 0;
    for (; link && cpus_until(&NODE_OF(link)->vacancy, wish->end) < wish->cpus; steps++)
        link = tree_next_where(link, may_hold_one, wish);
    planning_spend(cluster, steps / STEPS_A_TEST);
    return link ? NODE_OF(link) : NULL;
}

struct supply vacancy_count(const struct cluster *cluster, const struct wish *wish,
                            const struct demand *enough)
{
    int64_t nodes = enough ? demand_nodes(enough) : UNLIMITED;
    int64_t chunks = enough ? demand_chunks(enough) : UNLIMITED;
    struct supply supply = {0};
    for (const struct live_node *node = NULL; (supply.nodes < nodes || supply.chunks < chunks) &&
                                              (node = vacancy_next(cluster, node, wish));) {
        int64_t held = cpus_until(&node->vacancy, wish->end) / wish->chunk_cpus;
        supply.nodes++;
        supply.chunks += wish->per_node ? MIN_OF(held, wish->per_node) : held;
    }
    planning_spend(cluster, supply.nodes / STEPS_A_TEST);
    return supply;
}

bool supply_meets(struct supply supply, const struct demand *demand)
{
    return supply.nodes >= demand_nodes(demand) && supply.chunks >= demand_chunks(demand);
}

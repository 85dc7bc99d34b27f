#include "sched/tender.h"

#include <stdlib.h>

#include "sched/accounts.h"

#define DEAR 1e30

/* What a node's victims have of one resource. */
struct lot {
    int64_t lacking;
    int64_t amount;
    double cost;
    double least_rate;
    double least_cost;
};

static inline bool is_within(const struct hunt *hunt, const struct lodger *lodger,
                             struct prospect *prospect, struct tender *tender)
{
    if (!hunt_prospect(hunt, lodger, prospect))
        return false;
    if (prospect->worth > hunt->cutoff) {
        if (!tender->next_worth || prospect->worth < tender->next_worth)
            tender->next_worth = prospect->worth;
        return false;
    }
    for (enum strength strength = LENDS; strength < STRENGTHS; strength++)
        tender->strengths |= (unsigned)(prospect->method[strength] != 0) << strength;
    return true;
}

/* What the job's fullest node must give, at the least. */
static struct room need_of(const struct shape *shape)
{
    const struct demand *demand = &shape->demand;
    struct room need = {{demand->min_node_cpus}};
    for (size_t group = 0; group < demand->chunks.count; group++) {
        int64_t count = demand->chunks.items[group].count;
        int64_t together = count ? 1 : demand->per_node;
        if (count && demand->max_nodes)
            together = MIN_OF((count + demand->max_nodes - 1) / demand->max_nodes, MOST_NODE_CPUS);
        for (size_t i = 0; i < shape->dimensions; i++) {
            int64_t chunk = MIN_OF(shape->chunk_needs[group].of[i], UNLIMITED / together);
            need.of[i] = MAX_OF(need.of[i], together * chunk + shape->node_need.of[i]);
        }
    }
    return need;
}

/* A victim's loss is shared among its nodes only as far as the job could use them all. */
static void add_to_lots(const struct hunt *hunt, struct live_node *node, size_t index,
                        const struct prospect *prospect, struct lot *lots)
{
    const struct lodger *lodger = &node->lodgers.items[index];
    const struct shape *shape = hunt->trial.shape;
    double cost = hunt_cost(hunt, &lodger->exposure, prospect->method[prospect->top]) *
                  (double)lodger->exposure.cpus;
    if (lodger->exposure.cpus > lodger->cpus && shape->cpus > lodger->cpus)
        cost *= (double)lodger->cpus / (double)MIN_OF(lodger->exposure.cpus, shape->cpus);
    for (size_t i = 0; i < shape->dimensions; i++) {
        struct release release = hunt_on_node(hunt, node, index, i);
        struct lot *lot = &lots[i];
        if (release.amount == 0 || release.from > prospect->top)
            continue;
        lot->amount += release.amount;
        if (lot->lacking <= 0)
            continue;
        lot->cost += cost;
        lot->least_cost = MIN_OF(lot->least_cost, cost);
        lot->least_rate = MIN_OF(lot->least_rate, cost / (double)release.amount);
    }
}

/* Exact if all must go, or just the cheapest; between those, as if their rates were evenly spread.
 */
static double price_of(const struct lot *lot)
{
    if (lot->lacking <= 0 || lot->lacking > lot->amount)
        return lot->lacking <= 0 ? 0 : DEAR;
    double mean = lot->cost / (double)lot->amount;
    double rate =
        lot->least_rate + (mean - lot->least_rate) * (double)lot->lacking / (double)lot->amount;
    return MAX_OF(rate * (double)lot->lacking, lot->least_cost);
}

/* In chunks, or with several groups of them, in CPUs. */
static int64_t capacity_of(const struct hunt *hunt, const struct live_node *node,
                           const struct room *room)
{
    struct trial empty = hunt->trial;
    struct room unused;
    struct obstacle why;
    size_t groups = empty.shape->demand.chunks.count;
    int64_t holds = 0;
    for (size_t group = 0; group < groups && holds == 0; group++)
        holds = room_holds(&empty, node, room, group, 0, 1, &why);
    empty.view = VIEW_EMPTY;
    if (holds <= 0 || !room_on(&empty, node, false, &unused, &why))
        return 0;
    return groups == 1 ? holds : room->of[RESOURCE_CPUS];
}

static int64_t appraise(const struct hunt *hunt, struct live_node *node, struct room need,
                        struct tender *tender)
{
    const struct shape *shape = hunt->trial.shape;
    struct lot lots[MOST_DIMENSIONS];
    struct room room = {{0}};
    struct prospect prospect;
    double price = 0;
    if (shape->demand.exclusive)
        need.of[RESOURCE_CPUS] = stock_capacity(&node->stock, RESOURCE_CPUS);
    for (size_t i = 0; i < shape->dimensions; i++) {
        room.of[i] = room_of_node(&hunt->trial, node, shape->resource[i]);
        lots[i] = (struct lot){need.of[i] ? need.of[i] - room.of[i] : 0, .least_rate = DEAR,
                               .least_cost = DEAR};
    }
    for (size_t i = 0; i < node->lodgers.count; i++)
        if (is_within(hunt, &node->lodgers.items[i], &prospect, tender))
            add_to_lots(hunt, node, i, &prospect, lots);
    for (size_t i = 0; i < shape->dimensions; i++) {
        double own = price_of(&lots[i]);
        price = MAX_OF(price, own);
        room.of[i] = MAX_OF(room.of[i] + lots[i].amount - shape->node_need.of[i], 0);
    }
    int64_t capacity =
        shape->demand.exclusive && price == DEAR ? 0 : capacity_of(hunt, node, &room);
    if (capacity)
        *VEC_ADD(&tender->nodes) =
            (struct offer){node, .price = price, .order = (int64_t)tender->nodes.count};
    return capacity;
}

static void appraise_holder(const struct hunt *hunt, struct offer offer,
                            const struct prospect *prospect, int64_t *covered,
                            struct tender *tender)
{
    const struct lodger *lodger = &offer.node->lodgers.items[offer.lodger];
    double use = 0;
    for (size_t i = 0; i < hunt->gaps.count; i++) {
        const struct gap *gap = &hunt->gaps.items[i];
        struct release release = hunt_in_gap(hunt, gap, lodger->job);
        int64_t amount = release.from <= prospect->top ? MIN_OF(release.amount, gap->lacking) : 0;
        covered[i] = MIN_OF(covered[i] + amount, gap->lacking);
        use += (double)amount / (double)gap->lacking;
    }
    if (use == 0)
        return;
    offer.worth = prospect->worth;
    offer.distance =
        hunt->by_distance ? accounts_distance(hunt->cluster, hunt->job, lodger->job) : 0;
    offer.price = hunt_cost(hunt, &lodger->exposure, prospect->method[prospect->top]) *
                  (double)lodger->exposure.cpus / use;
    offer.order = -lodger->job->job.id;
    *VEC_ADD(&tender->holders) = offer;
}

static bool gather_holders(const struct hunt *hunt, struct tender *tender)
{
    int64_t *covered = mem_alloc(hunt->gaps.count, sizeof *covered);
    uint64_t visit = ++hunt->cluster->scenes;
    struct prospect prospect;
    bool enough = true;
    VEC_EACH (node, &hunt->cluster->nodes) {
        for (size_t i = 0; i < (*node)->lodgers.count; i++) {
            const struct lodger *lodger = &(*node)->lodgers.items[i];
            if (!is_within(hunt, lodger, &prospect, tender) || lodger->job->hunted == visit)
                continue;
            lodger->job->hunted = visit;
            appraise_holder(hunt, (struct offer){*node, i}, &prospect, covered, tender);
        }
    }
    for (size_t i = 0; i < hunt->gaps.count; i++)
        enough = enough && covered[i] == hunt->gaps.items[i].lacking;
    free(covered);
    return enough;
}

bool tender_gather(const struct hunt *hunt, struct tender *tender)
{
    const struct shape *shape = hunt->trial.shape;
    const struct demand *demand = &shape->demand;
    struct live_node *named = demand->chunks.count == 1 && demand->chunks.items[0].host
                                  ? cluster_node(hunt->cluster, demand->chunks.items[0].host)
                                  : NULL;
    struct room need = need_of(shape);
    int64_t capacity = named ? appraise(hunt, named, need, tender) : 0;
    if (hunt->gaps.count && !gather_holders(hunt, tender))
        return false;
    for (size_t i = 0; !named && i < hunt->cluster->nodes.count; i++)
        capacity += appraise(hunt, hunt->cluster->nodes.items[i], need, tender);
    return capacity >= (demand->chunks.count == 1 ? demand_chunks(demand) : shape->cpus) &&
           (int64_t)tender->nodes.count >= demand_nodes(demand);
}

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left;
    const struct offer *b = right;
    if (a->worth != b->worth)
        return compare_ints(a->worth, b->worth);
    if (a->distance != b->distance)
        return compare_ints(a->distance, b->distance);
    if (a->price != b->price)
        return a->price < b->price ? -1 : 1;
    return compare_ints(a->order, b->order);
}

void tender_sort(struct tender *tender)
{
    if (tender->nodes.items)
        qsort(tender->nodes.items, tender->nodes.count, sizeof(struct offer), compare_offers);
    if (tender->holders.items)
        qsort(tender->holders.items, tender->holders.count, sizeof(struct offer), compare_offers);
}

void tender_free(struct tender *tender)
{
    VEC_FREE(&tender->nodes);
    VEC_FREE(&tender->holders);
}

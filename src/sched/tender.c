#include "sched/tender.h"

#include <stdlib.h>
#include <string.h>

#include "sched/accounts.h"
#include "sched/budget.h"
#include "sched/planning.h"
#include "sched/prefetch.h"
#include "sched/reserved.h"

#define DEAR 1e30
enum { FETCHED_LODGERS = 16 };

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

static void judge(const struct hunt *hunt, const struct lodger *lodger, struct appraisal *appraisal,
                  struct tender *tender)
{
    struct prospect prospect = {0};
    *appraisal = (struct appraisal){.is_victim = is_within(hunt, lodger, &prospect, tender),
                                    .top = prospect.top};
    enum method method = prospect.method[prospect.top];
    if (appraisal->is_victim)
        appraisal->cost = hunt_cost(hunt, &lodger->exposure, method);
    bool is_personal =
        hunt->heeds_soft || hunt->targets->count || hunt->trial.shape->intrudes ||
        method == METHOD_GRACEFUL ||
        (hunt->cluster->reservations->count &&
         memcmp(prospect.method, lodger->exposure.method, sizeof prospect.method) != 0);
    appraisal->ages = method >= METHOD_REQUEUE;
    if (!is_personal && lodger_is_plain(lodger))
        appraisal->kind = lodger->exposure;
    appraisal->kind.since = lodger->exposure.since;
}

static void add_to_lot(struct lot *lot, int64_t amount, double cost)
{
    lot->amount += amount;
    if (lot->lacking <= 0 || amount == 0)
        return;
    lot->cost += cost;
    lot->least_cost = MIN_OF(lot->least_cost, cost);
    if (cost < lot->least_rate * (double)amount)
        lot->least_rate = cost / (double)amount;
}

/* A victim's loss is shared among its nodes only as far as the job could use them all. */
static void add_to_lots(const struct hunt *hunt, struct live_node *node, size_t index,
                        const struct appraisal *appraisal, struct lot *lots)
{
    const struct lodger *lodger = &node->lodgers.items[index];
    const struct exposure *exposure = &lodger->exposure;
    const struct shape *shape = hunt->trial.shape;
    int64_t older = appraisal->ages ? appraisal->kind.since - exposure->since : 0;
    double cost = (appraisal->cost + (double)older) * (double)exposure->cpus;
    size_t done = RESOURCE_MEM;
    if (exposure->cpus > lodger->cpus && shape->cpus > lodger->cpus)
        cost *= (double)lodger->cpus / (double)MIN_OF(exposure->cpus, shape->cpus);
    add_to_lot(&lots[RESOURCE_CPUS], lodger->cpus, cost);
    if (!lodger->is_tangled && (appraisal->top != PAUSES ||
                                !hunt->cluster->settings.restrict_res_to_release_on_suspend.count))
        add_to_lot(&lots[done++], appraisal->top == LEAVES ? lodger->mem : 0, cost);
    for (size_t i = done; i < shape->dimensions; i++) {
        struct release release = hunt_on_node(hunt, node, index, i);
        add_to_lot(&lots[i], release.from <= appraisal->top ? release.amount : 0, cost);
    }
}

static void add_lodgers(const struct hunt *hunt, struct live_node *node, struct lot *lots,
                        struct tender *tender)
{
    for (size_t i = 0; i < node->lodgers.count; i++) {
        const struct lodger *lodger = &node->lodgers.items[i];
        if (!exposures_are_alike(&lodger->exposure, &tender->last.kind) || !lodger_is_plain(lodger))
            judge(hunt, lodger, &tender->last, tender);
        if (tender->last.is_victim)
            add_to_lots(hunt, node, i, &tender->last, lots);
    }
}

static void add_bundle(const struct hunt *hunt, const struct bundle *bundle,
                       const struct appraisal *appraisal, struct lot *lots)
{
    int64_t usable =
        MIN_OF(bundle->kind.cpus, MAX_OF(hunt->trial.shape->cpus, bundle->fewest_cpus));
    double spread = bundle->is_spread ? (double)bundle->kind.cpus / (double)usable : 1;
    double ages = appraisal->ages;
    double rate = appraisal->cost + ages * (double)(appraisal->kind.since - bundle->kind.since);
    double cost = spread * (rate * (double)bundle->cpus + ages * bundle->cpu_seconds);
    double least = spread * (rate + ages * (double)(bundle->kind.since - bundle->latest_since));
    int64_t amounts[] = {bundle->cpus, appraisal->top == LEAVES ? bundle->mem : 0};
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        lots[i].amount += amounts[i];
        if (lots[i].lacking <= 0 || amounts[i] == 0)
            continue;
        lots[i].cost += cost;
        lots[i].least_cost = MIN_OF(lots[i].least_cost, least * (double)bundle->fewest_cpus);
        lots[i].least_rate =
            MIN_OF(lots[i].least_rate, least * (double)bundle->cpus / (double)amounts[i]);
    }
}

/* False, with nothing added, if the lodgers must be looked at one by one. */
static bool add_bundles(const struct hunt *hunt, struct live_node *node, struct lot *lots,
                        struct tender *tender)
{
    const struct bundles *bundles = tender->may_bundle ? lodgers_bundled(node) : NULL;
    struct lot sums[] = {lots[RESOURCE_CPUS], lots[RESOURCE_MEM]};
    if (!bundles)
        return false;
    VEC_EACH (bundle, bundles) {
        if (!exposures_are_alike(&bundle->kind, &tender->last.kind))
            judge(hunt, &node->lodgers.items[bundle->first], &tender->last, tender);
        if (!tender->last.kind.grade)
            return false;
        if (tender->last.is_victim)
            add_bundle(hunt, bundle, &tender->last, sums);
    }
    memcpy(lots, sums, sizeof sums);
    return true;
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
    struct lot lots[MOST_DIMENSIONS] = {{0}};
    struct room room = {{0}};
    double price = 0;
    if (shape->demand.exclusive)
        need.of[RESOURCE_CPUS] = stock_capacity(&node->stock, RESOURCE_CPUS);
    for (size_t i = 0; i < shape->dimensions; i++) {
        room.of[i] = room_of_node(&hunt->trial, node, shape->resource[i]);
        lots[i] = (struct lot){need.of[i] ? need.of[i] - room.of[i] : 0, .least_rate = DEAR,
                               .least_cost = DEAR};
    }
    if (!add_bundles(hunt, node, lots, tender))
        add_lodgers(hunt, node, lots, tender);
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

/* Each job is offered once, on the first of its nodes that comes up. */
static void meet_holder(const struct hunt *hunt, struct offer offer, int64_t *covered,
                        struct tender *tender)
{
    const struct lodger *lodger = &offer.node->lodgers.items[offer.lodger];
    struct prospect prospect;
    planning_spend(hunt->cluster, 1);
    if (!is_within(hunt, lodger, &prospect, tender) || lodger->job->hunted == hunt->cluster->scenes)
        return;
    lodger->job->hunted = hunt->cluster->scenes;
    appraise_holder(hunt, offer, &prospect, covered, tender);
}

static void meet_holders_of(const struct hunt *hunt, const struct limit *limit, int64_t *covered,
                            struct tender *tender)
{
    struct live_jobs holders = {0};
    limit_holders(hunt->cluster, limit, &holders);
    VEC_EACH (holder, &holders) {
        const struct job *job = &(*holder)->job;
        const struct part *part = job->run.parts.items;
        while (part && part < job->run.parts.items + job->run.parts.count && part->released)
            part++;
        if (!part || part == job->run.parts.items + job->run.parts.count)
            continue;
        struct live_node *node = cluster_node(hunt->cluster, part->node);
        meet_holder(hunt, (struct offer){node, lodgers_find(node, job->id, job->run.number)},
                    covered, tender);
    }
    VEC_FREE(&holders);
}

static bool gather_holders(const struct hunt *hunt, struct tender *tender)
{
    int64_t *covered = mem_alloc(hunt->gaps.count, sizeof *covered);
    bool lacks_pool = hunt->gaps.items[0].pool;
    bool enough = true;
    hunt->cluster->scenes++;
    VEC_EACH (node, &hunt->cluster->nodes)
        for (size_t i = 0; lacks_pool && i < (*node)->lodgers.count; i++)
            meet_holder(hunt, (struct offer){*node, i}, covered, tender);
    VEC_EACH (gap, &hunt->gaps)
        if (!lacks_pool)
            meet_holders_of(hunt, gap->limit, covered, tender);
    for (size_t i = 0; i < hunt->gaps.count; i++)
        enough = enough && covered[i] == hunt->gaps.items[i].lacking;
    free(covered);
    return enough;
}

/* The scan would otherwise spend most of its time waiting for memory. */
static void fetch_ahead(const struct live_nodes *nodes, size_t at, bool may_bundle)
{
    if (at + 2 >= nodes->count)
        return;
    const struct live_node *next = nodes->items[at + 1];
    prefetch(nodes->items[at + 2], sizeof *next);
    prefetch(next->stock.levels.items, 2 * sizeof(struct level));
    if (may_bundle && next->bundles.count && !next->bundles.is_in_vain)
        prefetch(next->bundles.items, next->bundles.count * sizeof(struct bundle));
    else
        prefetch(next->lodgers.items,
                 MIN_OF(next->lodgers.count, FETCHED_LODGERS) * sizeof(struct lodger));
}

bool tender_gather(const struct hunt *hunt, struct tender *tender)
{
    const struct shape *shape = hunt->trial.shape;
    const struct demand *demand = &shape->demand;
    struct live_node *named = demand->chunks.count == 1 && demand->chunks.items[0].host
                                  ? cluster_node(hunt->cluster, demand->chunks.items[0].host)
                                  : NULL;
    struct room need = shape_need_on_one_node(shape, false);
    tender->may_bundle = shape->dimensions == RESOURCE_MEM + 1 &&
                         !hunt->cluster->settings.restrict_res_to_release_on_suspend.count;
    int64_t capacity = named ? appraise(hunt, named, need, tender) : 0;
    if (hunt->gaps.count && !gather_holders(hunt, tender))
        return false;
    for (size_t i = 0; !named && i < hunt->cluster->nodes.count; i++) {
        fetch_ahead(&hunt->cluster->nodes, i, tender->may_bundle);
        capacity += appraise(hunt, hunt->cluster->nodes.items[i], need, tender);
    }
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

/* Quickselect: moves the best `count` to the front. No two offers are equal. */
static void bring_forward(struct offer *offers, size_t total, size_t count)
{
    for (size_t low = 0, high = total; low + 1 < high && low < count && count < high;) {
        struct offer pivot = offers[low + (high - low) / 2];
        size_t better = low;
        offers[low + (high - low) / 2] = offers[high - 1];
        for (size_t i = low; i < high - 1; i++) {
            if (compare_offers(&offers[i], &pivot) >= 0)
                continue;
            struct offer moved = offers[better];
            offers[better++] = offers[i];
            offers[i] = moved;
        }
        offers[high - 1] = offers[better];
        offers[better] = pivot;
        *(better < count ? &low : &high) = better + (better < count);
    }
}

void offers_sort(struct offers *offers, size_t from, size_t to)
{
    to = MIN_OF(to, offers->count);
    if (from >= to)
        return;
    bring_forward(offers->items + from, offers->count - from, to - from);
    qsort(offers->items + from, to - from, sizeof(struct offer), compare_offers);
}

void tender_free(struct tender *tender)
{
    VEC_FREE(&tender->nodes);
    VEC_FREE(&tender->holders);
}

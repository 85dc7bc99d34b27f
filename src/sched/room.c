#include "sched/room.h"

#include "base/hostlist.h"
#include "sched/budget.h"
#include "sched/constraint.h"
#include "sched/gpu_room.h"
#include "sched/planning.h"
#include "sched/prefetch.h"
#include "sched/reserved_room.h"

enum { BOOKINGS_A_TEST = 4 };

void room_fetch_ahead(const struct live_nodes *nodes, size_t at)
{
    if (at + 4 >= nodes->count)
        return;
    const struct stock *later = &nodes->items[at + 2]->stock;
    prefetch(nodes->items[at + 4], sizeof(struct live_node));
    prefetch(later->levels.items, 2 * sizeof(struct level));
    __builtin_prefetch(later->holdings.items);
    __builtin_prefetch(later->bookings.items);
    VEC_EACH (holding, &nodes->items[at + 1]->stock.holdings)
        __builtin_prefetch(*holding);
}

static bool stop(struct obstacle *why, enum obstacle_kind kind, const char *resource)
{
    *why = (struct obstacle){kind, resource};
    return false;
}

static bool fall_short(struct obstacle *why, int64_t resource, int64_t have)
{
    *why = (struct obstacle){OBSTACLE_SHORT, NULL, resource, MAX_OF(have, 0)};
    return false;
}

static int64_t unreserved_room(const struct trial *trial, const struct stock *stock,
                               int64_t resource)
{
    if (trial->view == VIEW_RESERVING)
        return reserved_room_for(trial->cluster, trial->reserving, stock, resource, false);
    return trial->view == VIEW_CALENDAR ? calendar_room(stock, resource, trial->sweep, trial->end)
                                        : stock_capacity(stock, resource);
}

static int64_t less_reserved(const struct trial *trial, const struct stock *stock, int64_t resource,
                             int64_t room)
{
    if (stock->holdings.count == 0 || trial->reserving || trial->shape->intrudes)
        return room;
    return reserved_room(trial, stock, resource, room);
}

int64_t room_in(const struct trial *trial, const struct stock *stock, int64_t resource)
{
    return less_reserved(trial, stock, resource, unreserved_room(trial, stock, resource));
}

static bool is_now(const struct trial *trial)
{
    return trial->view == VIEW_CALENDAR && !trial->sweep;
}

static bool is_forced(const struct trial *trial)
{
    return trial->view == VIEW_EMPTY && trial->any_queue && trial->past_limits && !trial->reserving;
}

int64_t room_of_node(const struct trial *trial, const struct live_node *node, int64_t resource)
{
    int64_t room = unreserved_room(trial, &node->stock, resource);
    if (resource == RESOURCE_CPUS && node->tangled.count && is_now(trial))
        room = MAX_OF(room, 0) + lodgers_spare_cpus(node, trial->end);
    return less_reserved(trial, &node->stock, resource, room);
}

struct limit *room_in_limits(const struct trial *trial, const struct amounts *totals)
{
    if (!trial->shape->budgets.count || !is_now(trial) || trial->past_limits)
        return NULL;
    struct ask ask = {totals, trial->duration, trial->end};
    return budget_blocker(shape_budget(trial->shape, trial->queue), &ask);
}

bool room_is_within_reach(const struct trial *trial, const struct live_node *node,
                          struct obstacle *why)
{
    const struct live_reservation *inside = trial->shape->inside;
    const struct queue *queue = &trial->queue->queue;
    if (trial->shape->intrudes)
        return true;
    if ((inside && !holding_on(&node->stock, inside->reservation.id)) ||
        (trial->only_held && !holding_on(&node->stock, trial->reserving->id)))
        return stop(why, OBSTACLE_OUTSIDE, NULL);
    return trial->any_queue || queue->reservation || queue_uses_node(queue, &node->node) ||
           stop(why, OBSTACLE_OTHER_QUEUE, NULL);
}

static bool may_use(const struct trial *trial, const struct node *node, struct obstacle *why)
{
    const struct demand *demand = &trial->shape->demand;
    const struct resources *offered = &node->resources_available;
    bool intrudes = trial->shape->intrudes;
    if (hostlist_sorted_has(&demand->excluded_hosts, node->name))
        return stop(why, OBSTACLE_EXCLUDED, NULL);
    if (demand->constraint &&
        !constraint_holds(demand->constraint, resources_find(offered, "features")))
        return stop(why, OBSTACLE_CONSTRAINT, NULL);
    if (demand->group) {
        const struct resource *value = resources_find(offered, demand->group);
        struct resource asked = {.text = (char *)trial->group, .type = RESOURCE_STRING_ARRAY};
        if (!value || (asked.text && !text_equal(value->text, asked.text) &&
                       !resource_satisfies(value, &asked)))
            return stop(why, OBSTACLE_MISMATCH, demand->group);
    }
    if (trial->view != VIEW_WHOLE && !(intrudes ? node->connected : node_takes_jobs(node)))
        return stop(why, node->offline || node->in_maintenance ? OBSTACLE_OFFLINE : OBSTACLE_DOWN,
                    NULL);
    return true;
}

/* An exclusive job has every CPU, unless the node has since been given more. */
static bool is_taken_whole(const struct trial *trial, const struct live_node *node)
{
    return is_now(trial) && node->lodgers.count && node->lodgers.items[0].is_exclusive &&
           !lodger_gives_way(node->lodgers.items, trial->end);
}

static bool asks_only_by_chunk(const struct shape *shape)
{
    return shape->dimensions == RESOURCE_MEM + 1 && !shape->node_need.of[RESOURCE_MEM];
}

bool room_on(const struct trial *trial, const struct live_node *node, bool is_first,
             struct room *room, struct obstacle *why)
{
    const struct shape *shape = trial->shape;
    const struct demand *demand = &shape->demand;
    planning_spend(trial->cluster, 1 + (int64_t)node->stock.bookings.count / BOOKINGS_A_TEST);
    if (!room_is_within_reach(trial, node, why) || !may_use(trial, &node->node, why))
        return false;
    for (size_t i = 0; i < shape->dimensions; i++) {
        /* Most nodes of a busy cluster end here. */
        if (i == RESOURCE_MEM && room->of[RESOURCE_CPUS] == 0 && asks_only_by_chunk(shape))
            return fall_short(why, RESOURCE_CPUS, 0);
        int64_t have = room_of_node(trial, node, shape->resource[i]);
        /* A search for victims reckons this for itself. */
        if (i == RESOURCE_MEM && node->tangled.count && !trial->only && is_now(trial))
            have -= lodgers_unasked_mem(node);
        /* Even a forced start shares no GPU. */
        if (i > RESOURCE_MEM && node->node.devices.count && (is_now(trial) || is_forced(trial)))
            have = gpu_room_by_index(trial, node, shape->resource[i], have);
        int64_t need = shape->node_need.of[i] + (is_first ? shape->first_need.of[i] : 0);
        if (need && have < need)
            return fall_short(why, shape->resource[i], have);
        int64_t open =
            i > RESOURCE_MEM && node->node.devices.count
                ? gpu_room_by_limits(trial, node, shape->resource[i], have, is_now(trial))
                : have;
        if (open < have && open < shape_need_on_one_node(shape, is_first).of[i])
            return stop(why, OBSTACLE_GPU_TYPE, NULL);
        room->of[i] = MAX_OF(open - need, 0);
    }
    int64_t cpus = is_taken_whole(trial, node) ? 0 : room->of[RESOURCE_CPUS];
    int64_t mem = room->of[RESOURCE_MEM];
    if (cpus < MAX_OF(demand->min_node_cpus, 1))
        return fall_short(why, RESOURCE_CPUS, cpus);
    if (demand->exclusive && cpus < stock_capacity(&node->stock, RESOURCE_CPUS))
        return stop(why, OBSTACLE_SHARED, NULL);
    if ((demand->all_mem && mem < stock_capacity(&node->stock, RESOURCE_MEM)) ||
        mem < demand->min_node_cpus * demand->mem_per_cpu)
        return fall_short(why, RESOURCE_MEM, mem);
    return true;
}

static bool matches(const struct shape *shape, const struct node *node, size_t group,
                    struct obstacle *why)
{
    const char *host = shape->demand.chunks.items[group].host;
    if (host && !text_equal(host, node->name))
        return stop(why, OBSTACLE_OTHER_HOST, NULL);
    VEC_EACH (asked, &shape->matches[group])
        if (!resource_satisfies(resources_find(&node->resources_available, asked->name), asked))
            return stop(why, OBSTACLE_MISMATCH, asked->name);
    return true;
}

int64_t room_holds(const struct trial *trial, const struct live_node *node, const struct room *room,
                   size_t group, int64_t placed, int64_t wanted, struct obstacle *why)
{
    const struct shape *shape = trial->shape;
    const struct demand *demand = &shape->demand;
    int64_t count = demand->per_node ? demand->per_node - placed : MOST_CHUNKS;
    if (!matches(shape, &node->node, group, why))
        return 0;
    if (demand->chunks.items[group].count == 0)
        wanted = demand->per_node;
    for (size_t i = shape->dimensions; i-- > 0;) {
        int64_t need = shape->chunk_needs[group].of[i];
        int64_t fitting = need ? room->of[i] / need : count;
        if (need && fitting < wanted)
            fall_short(why, shape->resource[i], room->of[i] + shape->node_need.of[i]);
        count = MIN_OF(count, fitting);
    }
    if (count > 0 && (node->node.cpus_per_idle_gpu || node->node.mem_per_idle_gpu))
        count = gpu_room_less_kept(trial, node, room, group, count, wanted, why);
    return demand->chunks.items[group].count == 0 && count < wanted ? 0 : count;
}

static bool pool_has(const struct trial *trial, const struct stock *pool,
                     const struct resources *offered, struct obstacle *why)
{
    if (offered->count == 0 || trial->shape->intrudes)
        return true;
    VEC_EACH (total, &trial->shape->totals) {
        int64_t have = room_in(trial, pool, total->resource);
        if (total->quantity && have < total->quantity)
            return fall_short(why, total->resource, have);
    }
    VEC_EACH (asked, &trial->shape->demand.resources) {
        const struct resource *value = resources_find(offered, asked->name);
        if (value && !resource_satisfies(value, asked))
            return stop(why, OBSTACLE_MISMATCH, asked->name);
    }
    return true;
}

bool room_in_pools(const struct trial *trial, struct obstacle *why)
{
    const struct cluster *cluster = trial->cluster;
    return pool_has(trial, &trial->queue->pool, &trial->queue->queue.rules.resources_available,
                    why) &&
           pool_has(trial, &cluster->pool, &cluster->settings.rules.resources_available, why);
}

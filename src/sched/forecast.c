#include "sched/forecast.h"

#include "sched/plan.h"
#include "sched/planning.h"

enum { EXACT_WORK = 20000 }; /* in nodes tested */

static void watch(struct forecast *forecast, struct live_node *node)
{
    struct foreseen *foreseen = &node->foreseen;
    if (sweep_cpus(&forecast->sweep, &node->stock) < forecast->least_cpus)
        return;
    if (foreseen->sweep != forecast->sweep.calendar->sweeps) {
        *foreseen = (struct foreseen){forecast->sweep.calendar->sweeps};
        *VEC_ADD(&forecast->watched) = node;
    }
    if (!foreseen->has_changed)
        *VEC_ADD(&forecast->changed) = node;
    foreseen->has_changed = true;
}

static void hear_end(struct sweep *sweep, const struct use *use)
{
    struct forecast *forecast = CONTAINER_OF(sweep, struct forecast, sweep);
    const struct cluster *cluster = forecast->cluster;
    planning_spend(cluster, 1);
    if (use->stock->gives_cpus)
        watch(forecast, CONTAINER_OF(use->stock, struct live_node, stock));
    if (use->stock != &cluster->reservations->nothing)
        return;
    VEC_EACH (holding, &reserved_by_id(cluster, use->reservation)->holdings)
        if ((*holding)->node)
            watch(forecast, (*holding)->node);
}

void forecast_begin(struct forecast *forecast, struct cluster *cluster, const struct shape *shape,
                    int64_t now, int64_t duration)
{
    *forecast = (struct forecast){sweep_start(&cluster->calendar, now), cluster, shape, duration,
                                  UNLIMITED};
    forecast->sweep.hear_end = hear_end;
    for (size_t group = 0; group < shape->demand.chunks.count; group++) {
        int64_t cpus = vacancy_least_cpus(cluster, shape, group);
        forecast->least_cpus = MIN_OF(forecast->least_cpus, cpus);
    }
    struct wish wish = {forecast->least_cpus};
    for (struct live_node *node = NULL; (node = vacancy_next(cluster, node, &wish));)
        watch(forecast, node);
}

void forecast_end(struct forecast *forecast)
{
    VEC_FREE(&forecast->watched);
    VEC_FREE(&forecast->changed);
    VEC_FREE(&forecast->walls);
}

bool forecast_has(const struct sweep *sweep, const struct live_node *node)
{
    return node->foreseen.sweep == sweep->calendar->sweeps && node->foreseen.holds;
}

static struct trial trial_in(const struct forecast *forecast, const struct live_queue *queue)
{
    return (struct trial){forecast->cluster,
                          forecast->shape,
                          queue,
                          VIEW_CALENDAR,
                          &forecast->sweep,
                          plan_end(forecast->shape, forecast->sweep.time, forecast->duration)};
}

/* In chunks, or with several groups of them, in CPUs. */
static int64_t most_held(const struct forecast *forecast, const struct live_node *node)
{
    int64_t most = 0;
    VEC_EACH (queue, &forecast->shape->queues) {
        struct trial trial = trial_in(forecast, *queue);
        struct room room;
        struct obstacle why;
        if (!room_on(&trial, node, false, &room, &why))
            continue;
        int64_t held = forecast->shape->demand.chunks.count == 1
                           ? room_holds(&trial, node, &room, 0, 0, 1, &why)
                           : room.of[RESOURCE_CPUS];
        most = MAX_OF(most, held);
    }
    return most;
}

static void test(struct forecast *forecast, struct live_node *node)
{
    struct foreseen *foreseen = &node->foreseen;
    int64_t holds = most_held(forecast, node);
    forecast->supply.chunks += holds - foreseen->holds;
    forecast->supply.nodes += (holds > 0) - (foreseen->holds > 0);
    *foreseen = (struct foreseen){foreseen->sweep, forecast->sweep.time, holds};
}

static bool has_enough(const struct forecast *forecast)
{
    const struct shape *shape = forecast->shape;
    return shape->demand.chunks.count == 1 ? supply_meets(forecast->supply, &shape->demand)
                                           : forecast->supply.chunks >= shape->cpus;
}

static bool pools_have_enough(const struct forecast *forecast)
{
    VEC_EACH (queue, &forecast->shape->queues) {
        struct trial trial = trial_in(forecast, *queue);
        struct obstacle why;
        if (room_in_pools(&trial, &why))
            return true;
    }
    return false;
}

/* At the last stop, all: a run with a soft walltime leaves a reservation's way at no stop. */
static void test_again(struct forecast *forecast)
{
    VEC_EACH (each, &forecast->watched) {
        struct live_node *node = *each;
        room_fetch_ahead(&forecast->watched, (size_t)(each - forecast->watched.items));
        if ((node->foreseen.holds || sweep_is_at_last(&forecast->sweep)) &&
            node->foreseen.at != forecast->sweep.time &&
            node->stock.bookings.count + node->stock.holdings.count)
            test(forecast, node);
    }
}

static int64_t cpus_held(const struct live_reservation *live)
{
    int64_t cpus = 0;
    VEC_EACH (holding, &live->holdings)
        if ((*holding)->node && (*holding)->stock->gives_cpus)
            cpus += MIN_OF(holding_amount(*holding, RESOURCE_CPUS),
                           stock_capacity((*holding)->stock, RESOURCE_CPUS));
    return cpus;
}

static void find_walls(struct forecast *forecast)
{
    const struct cluster *cluster = forecast->cluster;
    int64_t spare = -forecast->shape->cpus;
    if (cluster->reservations->count == 0 || forecast->shape->inside || forecast->shape->intrudes)
        return;
    VEC_EACH (node, &cluster->nodes)
        spare += (*node)->stock.gives_cpus ? stock_capacity(&(*node)->stock, RESOURCE_CPUS) : 0;
    VEC_EACH (live, cluster->reservations)
        if ((int64_t)(*live)->holdings.count * cluster->largest_node > spare &&
            cpus_held(*live) > spare)
            *VEC_ADD(&forecast->walls) = &(*live)->reservation;
}

static bool meets_a_wall(const struct forecast *forecast)
{
    int64_t time = forecast->sweep.time;
    struct period next;
    VEC_EACH (wall, &forecast->walls)
        if (reserved_period(*wall, time, &next) && next.start < time + forecast->duration)
            return true;
    return false;
}

/* Most jobs fit at their first. */
static void count_try(struct forecast *forecast)
{
    if (++forecast->tries == 2)
        find_walls(forecast);
    forecast->passed = 0;
    forecast->wasted += forecast->supply.nodes;
    if (forecast->wasted > EXACT_WORK)
        forecast->stride = MIN_OF(4 * forecast->stride + 3, FOREVER);
}

bool forecast_is_fair(struct forecast *forecast)
{
    bool is_last = sweep_is_at_last(&forecast->sweep);
    if (forecast->cluster->free_cpus + forecast->sweep.freed_cpus < forecast->shape->cpus ||
        meets_a_wall(forecast) || (!is_last && forecast->passed++ < forecast->stride) ||
        !pools_have_enough(forecast))
        return false;
    for (size_t i = 0; i < forecast->changed.count; i++) {
        room_fetch_ahead(&forecast->changed, i);
        test(forecast, forecast->changed.items[i]);
    }
    forecast->changed.count = 0;
    if (!is_last && !has_enough(forecast))
        return false;
    count_try(forecast);
    test_again(forecast);
    return has_enough(forecast);
}

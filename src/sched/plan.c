#include "sched/plan.h"

#include "sched/reserved_sweep.h"

/* A job ends with its reservation. */
static int64_t end_of(const struct shape *shape, int64_t start, int64_t duration)
{
    return shape->inside ? MIN_OF(start + duration, shape->inside->reservation.end)
                         : start + duration;
}

static bool fits_when_empty(const struct cluster *cluster, struct shape *shape,
                            const struct live_queue *queue)
{
    struct trial trial = {cluster, shape, queue, VIEW_EMPTY};
    struct placement placement = {0};
    struct obstacle why;
    if (!room_in_pools(&trial, &why) || !place(&trial, &placement))
        return false;
    if (shape->demand.exclusive || shape->demand.all_mem)
        placement_totals(&placement, shape, &shape->given);
    placement_free(&placement);
    return true;
}

bool plan_is_possible(const struct cluster *cluster, struct shape *shape)
{
    if (shape->judged != cluster->layout) {
        shape->judged = cluster->layout;
        shape->can_run = false;
        VEC_FREE(&shape->given);
        VEC_EACH (queue, &shape->queues)
            shape->can_run = shape->can_run || fits_when_empty(cluster, shape, *queue);
    }
    return shape->can_run;
}

const struct amounts *plan_totals(const struct cluster *cluster, struct shape *shape)
{
    bool takes_whole = shape->demand.exclusive || shape->demand.all_mem;
    return takes_whole && plan_is_possible(cluster, shape) ? &shape->given : &shape->totals;
}

struct trial plan_trial(const struct cluster *cluster, const struct shape *shape,
                        const struct live_queue *queue, int64_t now)
{
    int64_t duration = shape->min_duration ? shape->min_duration : shape->duration;
    return (struct trial){cluster,
                          shape,
                          queue,
                          VIEW_CALENDAR,
                          .end = end_of(shape, now, duration),
                          .duration = duration};
}

struct limit *plan_blocker(const struct cluster *cluster, struct shape *shape, int64_t now)
{
    struct limit *blocker = NULL;
    for (size_t i = shape->budgets.count; i-- > 0;) {
        struct trial trial = plan_trial(cluster, shape, shape->queues.items[i], now);
        blocker = room_in_limits(&trial, plan_totals(cluster, shape));
        if (!blocker)
            break;
    }
    return blocker;
}

static bool try_queues(const struct cluster *cluster, const struct sweep *sweep, struct plan *plan)
{
    struct obstacle why;
    VEC_EACH (queue, &plan->shape->queues) {
        struct trial trial = {cluster,
                              plan->shape,
                              *queue,
                              VIEW_CALENDAR,
                              sweep,
                              end_of(plan->shape, plan->start, plan->duration),
                              .duration = plan->shape->min_duration ? plan->duration
                                                                    : plan->shape->duration};
        plan->queue = *queue;
        if (!room_in_limits(&trial, &plan->shape->totals) && room_in_pools(&trial, &why) &&
            place(&trial, &plan->placement))
            return true;
    }
    return false;
}

/* The longest that is shorter than the plan's and ends as a booking or a reservation starts; else
 * 0. */
static int64_t next_shorter(const struct cluster *cluster, const struct plan *plan)
{
    int64_t reserved =
        reserved_start_before(cluster, plan->start + MIN_OF(plan->duration, MOST_SECONDS));
    int64_t best = reserved ? reserved - plan->start : 0;
    VEC_EACH (booking, &cluster->calendar.bookings) {
        int64_t gap = (*booking)->start - plan->start;
        if (gap < plan->duration && gap <= MOST_SECONDS)
            best = MAX_OF(best, gap);
    }
    return best;
}

static bool fits_at_its_shortest(const struct cluster *cluster, const struct plan *plan)
{
    struct plan shortest = {plan->shape, .start = plan->start,
                            .duration = plan->shape->min_duration};
    bool fits = try_queues(cluster, NULL, &shortest);
    placement_free(&shortest.placement);
    return fits;
}

bool plan_now(const struct cluster *cluster, const struct shape *shape, int64_t now,
              struct plan *plan)
{
    *plan = (struct plan){shape, .start = now, .duration = shape->duration};
    if (shape->cpus > cluster->free_cpus && !shape->intrudes)
        return false;
    /* There may be many reservations to shrink past, one by one. */
    if (shape->min_duration && cluster->reservations->count && !fits_at_its_shortest(cluster, plan))
        return false;
    if (shape->min_duration)
        plan->duration = MAX_OF(end_of(shape, now, plan->duration) - now, shape->min_duration);
    while (!try_queues(cluster, NULL, plan)) {
        plan->duration = next_shorter(cluster, plan);
        if (!shape->min_duration || plan->duration < shape->min_duration)
            return false;
    }
    return true;
}

bool plan_now_at_risk(const struct cluster *cluster, const struct shape *shape, int64_t now,
                      struct plan *plan)
{
    *plan = (struct plan){shape, .start = now, .duration = shape->likely_duration};
    bool fits =
        plan->duration && shape->cpus <= cluster->free_cpus && try_queues(cluster, NULL, plan);
    /* The risk is to bookings only. A suspended run's slots are lent by the whole duration. */
    VEC_EACH (share, &plan->placement)
        fits = fits && lodgers_spare_cpus(share->node, now + plan->duration) ==
                           lodgers_spare_cpus(share->node, now + shape->duration);
    if (!fits)
        placement_free(&plan->placement);
    plan->duration = shape->duration;
    return fits;
}

static void book(struct cluster *cluster, const struct sweep *sweep, const struct plan *plan)
{
    int64_t end = end_of(plan->shape, plan->start, plan->duration);
    int64_t reservation = shape_reservation(plan->shape);
    VEC_EACH (share, &plan->placement) {
        struct amounts amounts = {0};
        share_amounts(share, plan->shape, &amounts);
        calendar_book(sweep, &share->node->stock, &amounts, end)->reservation = reservation;
        VEC_FREE(&amounts);
    }
    if (plan->queue->queue.rules.resources_available.count)
        calendar_book(sweep, &plan->queue->pool, &plan->shape->totals, end);
    if (cluster->settings.rules.resources_available.count)
        calendar_book(sweep, &cluster->pool, &plan->shape->totals, end)->reservation = reservation;
}

bool plan_and_book(struct cluster *cluster, const struct shape *shape, int64_t now, int64_t *work,
                   struct plan *plan)
{
    struct sweep sweep = sweep_start(&cluster->calendar, now);
    *plan = (struct plan){shape,
                          .duration = shape->min_duration ? shape->min_duration : shape->duration};
    struct sweep_guide guide = {0};
    bool found = false;
    do {
        if (shape->inside && sweep.time >= shape->inside->reservation.end)
            break;
        if (cluster->free_cpus + sweep.freed_cpus < shape->cpus ||
            !reserved_stop_is_worth_trying(cluster, shape, &sweep, sweep.time + plan->duration,
                                           &guide))
            continue;
        plan->start = sweep.time;
        *work -= (int64_t)(cluster->nodes.count + cluster->calendar.bookings.count);
        found = try_queues(cluster, &sweep, plan);
    } while (!found && --*work > 0 && sweep_advance(&sweep));
    if (found)
        book(cluster, &sweep, plan);
    VEC_FREE(&guide.walls);
    return found;
}

#include "sched/plan.h"

#include "sched/forecast.h"
#include "sched/form.h"

enum { BOOKING_WORK = 4 };

int64_t plan_end(const struct shape *shape, int64_t start, int64_t duration)
{
    return shape->inside ? MIN_OF(start + duration, shape->inside->reservation.end)
                         : start + duration;
}

void plan_list_parts(const struct cluster *cluster, const struct plan *plan, struct parts *parts)
{
    VEC_EACH (share, &plan->placement)
        share_part(cluster, share, plan->shape, objects_add(&part_schema, parts));
}

/* The shape that keeps the answers for this one. */
static struct shape *stand_in(struct shape *shape)
{
    return shape->form ? shape->form->like : shape;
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
    shape = stand_in(shape);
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
    return takes_whole && plan_is_possible(cluster, shape) ? &stand_in(shape)->given
                                                           : &shape->totals;
}

struct trial plan_trial(const struct cluster *cluster, const struct shape *shape,
                        const struct live_queue *queue, int64_t now)
{
    int64_t duration = shape->min_duration ? shape->min_duration : shape->duration;
    return (struct trial){cluster,
                          shape,
                          queue,
                          VIEW_CALENDAR,
                          .end = plan_end(shape, now, duration),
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
                              plan_end(plan->shape, plan->start, plan->duration),
                              .duration = plan->shape->min_duration ? plan->duration
                                                                    : plan->shape->duration};
        plan->queue = *queue;
        if (!room_in_limits(&trial, &plan->shape->totals) && room_in_pools(&trial, &why) &&
            place(&trial, &plan->placement))
            return true;
    }
    return false;
}

static int64_t gap_before(const struct use *booking, const struct plan *plan)
{
    int64_t gap = booking->start - plan->start;
    return gap < plan->duration && gap <= MOST_SECONDS && !use_is_shelved(booking) ? gap : 0;
}

/* The longest that is shorter than the plan's and ends as a booking or a reservation starts; else
 * 0. */
static int64_t next_shorter(const struct cluster *cluster, const struct plan *plan)
{
    int64_t reserved =
        reserved_start_before(cluster, plan->start + MIN_OF(plan->duration, MOST_SECONDS));
    int64_t best = reserved ? reserved - plan->start : 0;
    VEC_EACH (booking, &cluster->calendar.bookings)
        best = MAX_OF(best, gap_before(*booking, plan));
    VEC_EACH (sheaf, &cluster->calendar.sheaves)
        if ((*sheaf)->uses.count)
            best = MAX_OF(best, gap_before((*sheaf)->uses.items[0], plan));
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
        plan->duration = MAX_OF(plan_end(shape, now, plan->duration) - now, shape->min_duration);
    while (!try_queues(cluster, NULL, plan)) {
        if (!shape->min_duration ||
            (plan->duration = next_shorter(cluster, plan)) < shape->min_duration)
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
    int64_t end = plan_end(plan->shape, plan->start, plan->duration);
    int64_t reservation = shape_reservation(plan->shape);
    VEC_EACH (share, &plan->placement) {
        struct amount items[MOST_DIMENSIONS];
        struct amounts amounts = {items, 0, COUNT_OF(items)};
        share_amounts(share, plan->shape, &amounts);
        calendar_book(sweep, &share->node->stock, &amounts, end)->reservation = reservation;
    }
    planning_spend(cluster, BOOKING_WORK * (int64_t)plan->placement.count);
    if (plan->queue->queue.rules.resources_available.count)
        calendar_book(sweep, &plan->queue->pool, &plan->shape->totals, end);
    if (cluster->settings.rules.resources_available.count)
        calendar_book(sweep, &cluster->pool, &plan->shape->totals, end)->reservation = reservation;
}

bool plan_and_book(struct cluster *cluster, const struct shape *shape, int64_t now, int64_t *work,
                   struct plan *plan)
{
    const struct planning *planning = cluster->planning;
    int64_t give_up_at = planning->work + *work;
    struct forecast forecast;
    struct sweep *sweep = &forecast.sweep;
    bool found = false;
    *plan = (struct plan){shape,
                          .duration = shape->min_duration ? shape->min_duration : shape->duration};
    forecast_begin(&forecast, cluster, shape, now, plan->duration);
    do {
        if (shape->inside && sweep->time >= shape->inside->reservation.end)
            break;
        plan->start = sweep->time;
        found = forecast_is_fair(&forecast) && try_queues(cluster, sweep, plan);
    } while (!found && planning->work < give_up_at && sweep_advance(sweep));
    if (found)
        book(cluster, sweep, plan);
    forecast_end(&forecast);
    *work = give_up_at - planning->work;
    return found;
}

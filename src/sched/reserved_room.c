#include "sched/reserved_room.h"

/* One resource of one stock, as someone sees it. */
struct viewpoint {
    const struct stock *stock;
    int64_t resource;
    int64_t now;
    const struct reservation *own; /* that the job is in, or that is being placed; may be NULL */
    bool is_placing;
    bool past_maintenance;
    bool past_others;
    bool past_jobs;
    bool is_sweep; /* so none is as good an answer as less */
    int64_t share; /* what a job's own reservation holds of it */
};

static int64_t own_id(const struct viewpoint *view)
{
    return view->own ? view->own->id : 0;
}

/* What should have ended already is taken to end in the next second. */
static bool lasts(const struct viewpoint *view, const struct use *use, int64_t time)
{
    const struct live_job *job = use->job;
    bool may_overrun = job && job->job.soft_walltime && job->job.state == JOB_RUNNING;
    int64_t limit = may_overrun ? reserved_job_limit(job, view->now) : 0;
    int64_t end = MAX_OF(use->end, limit);
    return use->start <= time && time < MAX_OF(end, view->now + 1) && !use_is_shelved(use);
}

static int64_t used_by(const struct viewpoint *view, int64_t reservation, int64_t time)
{
    int64_t used = 0;
    for (const struct use *use = view->stock->uses; use; use = use->next)
        if (!view->past_jobs && reserved_for_use(use) == reservation && lasts(view, use, time))
            used += use_amount(use, view->resource);
    return used;
}

/* A victim that is only restrained will be back, so it counts. */
static bool is_in_the_way(const struct viewpoint *view, const struct use *use, int64_t time)
{
    int64_t reservation = reserved_for_use(use);
    if (view->is_placing && (reservation ? reservation == view->own->id : view->own->ignore_jobs))
        return false;
    return lasts(view, use, time) && !(use->job && use->job->supposed == LEAVES);
}

/* With no regard to holdings. */
static int64_t free_at(const struct viewpoint *view, int64_t time)
{
    const struct stock *stock = view->stock;
    int64_t free = stock_capacity(stock, view->resource);
    if (view->past_jobs || view->resource >= (int64_t)stock->levels.count)
        return free;
    const struct level *level = &stock->levels.items[view->resource];
    for (const struct use *use = stock->uses; use; use = use->next)
        free -= is_in_the_way(view, use, time) ? use_amount(use, view->resource) : 0;
    return free - (time >= level->kept_until ? level->kept : 0);
}

static bool is_open_at(const struct reservation *reservation, int64_t time)
{
    struct period period;
    return reserved_period(reservation, time, &period) && period.start <= time;
}

static int64_t left_at(const struct viewpoint *view, int64_t time)
{
    int64_t held = 0;
    VEC_EACH (holding, &view->stock->holdings) {
        const struct reservation *other = &(*holding)->of->reservation;
        if (view->past_others || other->id == own_id(view) || !is_open_at(other, time) ||
            (other->maintenance && view->past_maintenance))
            continue;
        if (other->maintenance)
            return 0;
        int64_t unused = holding_amount(*holding, view->resource) -
                         ((*holding)->of->jobs.count ? used_by(view, other->id, time) : 0);
        held += MAX_OF(unused, 0);
    }
    if (view->share)
        return view->share - used_by(view, own_id(view), time);
    if (view->is_sweep && held && held >= stock_capacity(view->stock, view->resource))
        return 0;
    return held || view->is_placing ? free_at(view, time) - held : UNLIMITED;
}

/* The next moment after `time` at which less could be left; FOREVER if there is none. */
static int64_t next_start(const struct viewpoint *view, int64_t time)
{
    int64_t next = FOREVER;
    VEC_EACH (holding, &view->stock->holdings) {
        const struct reservation *other = &(*holding)->of->reservation;
        struct period period;
        bool more = reserved_period(other, time, &period) &&
                    (period.start > time || reserved_period(other, period.end, &period));
        if (more)
            next = MIN_OF(next, period.start);
    }
    VEC_EACH (booking, &view->stock->bookings)
        if ((*booking)->start > time)
            next = MIN_OF(next, (*booking)->start);
    return next;
}

static int64_t least_left(const struct viewpoint *view, struct period period, int64_t least)
{
    /* With nothing else to meet, each occurrence leaves no less than the one before. */
    bool is_alone = view->stock->holdings.count == 1 && view->stock->bookings.count == 0;
    int64_t time = period.start;
    for (int step = 0; time < MIN_OF(period.end, FOREVER) && least > 0 && !(is_alone && step == 2);
         step++) {
        int64_t left = left_at(view, time);
        least = MIN_OF(least, left);
        time = next_start(view, time);
    }
    return least;
}

struct period reserved_trial_period(const struct trial *trial)
{
    const struct shape *shape = trial->shape;
    int64_t start = trial->sweep ? trial->sweep->time : trial->cluster->reservations->now;
    int64_t limit = trial->end && !shape->min_duration ? start + shape->limit : 0;
    int64_t end = MAX_OF(MAX_OF(trial->end, limit), start + 1);
    if (trial->only_open_reservations)
        end = start + 1;
    return (struct period){start,
                           shape->inside ? MIN_OF(end, shape->inside->reservation.end) : end};
}

int64_t reserved_room(const struct trial *trial, const struct stock *stock, int64_t resource,
                      int64_t room)
{
    const struct live_reservation *inside = trial->shape->inside;
    const struct holding *own = inside ? holding_on(stock, inside->reservation.id) : NULL;
    struct period period = reserved_trial_period(trial);
    struct viewpoint view = {
        stock,
        resource,
        trial->cluster->reservations->now,
        inside ? &inside->reservation : NULL,
        .past_maintenance = inside && inside->reservation.maintenance,
        .past_others = trial->past_reservations,
        .past_jobs = trial->view != VIEW_CALENDAR,
        .is_sweep = trial->sweep && trial->sweep->calendar,
        .share = own ? holding_amount(own, resource) : 0,
    };
    if (trial->view == VIEW_WHOLE || (trial->view == VIEW_EMPTY && !trial->end))
        return view.share ? MIN_OF(view.share, room) : room;
    if (inside && (period.start < view.own->start || period.start >= period.end))
        return 0;
    return least_left(&view, period, room);
}

int64_t reserved_room_for(const struct cluster *cluster, const struct reservation *reservation,
                          const struct stock *stock, int64_t resource, bool past_maintenance)
{
    struct viewpoint view = {stock,       resource, cluster->reservations->now,
                             reservation, true,     past_maintenance};
    struct period period = {0};
    int64_t least = stock_capacity(stock, resource);
    while (least > 0 && least < UNLIMITED && reserved_period(reservation, period.end, &period)) {
        period.start = MAX_OF(period.start, view.now);
        least = least_left(&view, period, least);
        /* Jobs only end, so only another holding could leave a later occurrence less. */
        if (stock->holdings.count == 0)
            break;
    }
    return least;
}

const struct reservation *reserved_in_the_way(const struct stock *stock, int64_t own,
                                              struct period period)
{
    const struct reservation *found = NULL;
    int64_t first = FOREVER;
    VEC_EACH (holding, &stock->holdings) {
        const struct reservation *other = &(*holding)->of->reservation;
        struct period next;
        if (other->id == own || !reserved_period(other, period.start, &next) ||
            next.start >= period.end)
            continue;
        if (!found ||
            (other->maintenance == found->maintenance ? next.start < first : other->maintenance)) {
            found = other;
            first = next.start;
        }
    }
    return found;
}

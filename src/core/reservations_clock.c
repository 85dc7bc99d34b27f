/* Reservations over time: their occurrences open and end, and take their jobs with them. */

#include <stdlib.h>

#include "core/dormant.h"
#include "core/hold.h"
#include "core/jobs.h"
#include "core/maintenance.h"
#include "core/run.h"
#include "sched/reserved_place.h"

static void stop(struct core *core, struct live_job *job, const struct reservation *reservation,
                 const struct identity *by)
{
    bool timed_out = job->job.dialect == DIALECT_SLURM && !by;
    text_give(&job->job.run.note,
              text_format("its reservation, %s, %s", reservation_label(reservation),
                          by ? "was deleted" : "ended"));
    run_stop(core, job, timed_out ? OUTCOME_TIMEOUT : OUTCOME_CANCELLED, by);
}

/* One that has another queue to stay in is held there. Any other goes with the reservation's. */
static void turn_out(struct core *core, struct live_job *job, const struct reservation *reservation,
                     const struct identity *by)
{
    struct job *record = &job->job;
    if (job->queue->queue.reservation && record->state == JOB_PENDING) {
        cancel_waiting(core, job, by);
    } else if (job->queue->queue.reservation) {
        record->run.requeue = false;
        job_changed(core, job);
    } else if (record->state == JOB_PENDING || record->run.requeue) {
        char *holder =
            text_format("the server, since reservation %s is over", reservation_label(reservation));
        job_hold(core, record, HOLD_USER, holder);
        free(holder);
        text_set(&record->reservation, NULL);
        job_changed(core, job);
    }
}

static void end_jobs(struct core *core, const struct live_reservation *live,
                     const struct identity *by)
{
    struct ints jobs = reservation_jobs(live);
    VEC_EACH (id, &jobs) {
        struct live_job *job = job_find(core, *id);
        if (job->job.state == JOB_RUNNING)
            stop(core, job, &live->reservation, by);
        else if (job->reservation && live->reservation.state == RESERVATION_CLOSING)
            EACH_ALIKE (each, core, job)
                turn_out(core, each, &live->reservation, by);
    }
    VEC_FREE(&jobs);
}

void reservation_review_requeued(struct core *core, struct live_job *job)
{
    const struct reservation *own = job->reservation ? &job->reservation->reservation : NULL;
    if (own && own->state == RESERVATION_CLOSING)
        turn_out(core, job, own, own->changed_by.user ? &own->changed_by : NULL);
}

void reservation_close(struct core *core, struct live_reservation *live, enum reservation_news why)
{
    struct reservation *reservation = &live->reservation;
    if (why != RESERVATION_DELETED)
        object_free(&identity_schema, &reservation->changed_by);
    maintenance_relent(core, reservation);
    reservation->state = RESERVATION_CLOSING;
    reservation_changed(core, live);
    reservation_announce(core, reservation, why);
    end_jobs(core, live, reservation->changed_by.user ? &reservation->changed_by : NULL);
}

static bool has_room_at(const struct cluster *cluster, const struct reservation *reservation,
                        int64_t start)
{
    struct reservation once = *reservation;
    struct error ignored;
    once.start = start;
    once.end = start + once.later_duration;
    once.later.count = 0;
    VEC_EACH (part, &once.parts)
        if (!part->lost && !reserved_part_fits(cluster, &once, part, true))
            return false;
    return reserved_pool_fits(cluster, &once, &ignored);
}

/* An endless one gains an occurrence for each that goes. It passes over those whose room was given
 * to another reservation before it reached that far. */
static void replenish(const struct core *core, struct reservation *reservation)
{
    struct ints *later = &reservation->later;
    struct ints starts = {0};
    if (reservation->rule && core->options.recur)
        core->options.recur(reservation, MOST_OCCURRENCES - 1 - later->count, &starts);
    VEC_EACH (start, &starts)
        if (reservation->maintenance || has_room_at(&core->cluster, reservation, *start))
            *VEC_ADD(later) = *start;
    VEC_FREE(&starts);
}

/* Those that went by while the server was away are passed over. */
static void end_occurrence(struct core *core, struct live_reservation *live)
{
    struct reservation *reservation = &live->reservation;
    struct period next;
    if (!reserved_period(reservation, MAX_OF(core->now, reservation->end), &next)) {
        reservation_close(core, live, RESERVATION_ENDED);
        return;
    }
    maintenance_relent(core, reservation);
    reservation->state = RESERVATION_WAITING;
    reservation_announce(core, reservation, RESERVATION_ENDED);
    end_jobs(core, live, NULL);
    while (reservation->later.count && reservation->later.items[0] <= next.start) {
        VEC_REMOVE(&reservation->later, 0);
        reservation->occurrence++;
    }
    reservation->start = next.start;
    reservation->end = next.end;
    reservation->duration = next.end - next.start;
    reservation->idle_since = 0;
    replenish(core, reservation);
    reservation_changed(core, live);
}

static void open_occurrence(struct core *core, struct live_reservation *live)
{
    live->reservation.state = RESERVATION_OPEN;
    live->queue->queue.started = true;
    reservation_changed(core, live);
    reservation_announce(core, &live->reservation, RESERVATION_BEGAN);
    if (live->reservation.maintenance)
        maintenance_clear(core, &live->reservation);
}

static void note_idleness(struct core *core, struct live_reservation *live)
{
    struct reservation *reservation = &live->reservation;
    bool is_idle =
        reservation->idle_limit && reservation->state == RESERVATION_OPEN && live->jobs.count == 0;
    if (is_idle == (reservation->idle_since != 0))
        return;
    reservation->idle_since = is_idle ? core->now : 0;
    core_save(core, RECORD_RESERVATION, reservation);
}

static int64_t ends_at(const struct reservation *reservation)
{
    int64_t idle_until = reservation->idle_since + reservation->idle_limit;
    return reservation->idle_since ? MIN_OF(idle_until, reservation->end) : reservation->end;
}

static void end_due(struct core *core, struct live_reservation *live)
{
    note_idleness(core, live);
    if (live->reservation.state != RESERVATION_CLOSING && ends_at(&live->reservation) <= core->now)
        end_occurrence(core, live);
    if (live->reservation.state == RESERVATION_CLOSING && live->jobs.count == 0)
        reservation_remove(core, live);
}

/* Returns when it next needs to be looked at. */
static int64_t open_due(struct core *core, struct live_reservation *live)
{
    const struct reservation *reservation = &live->reservation;
    if (reservation->state == RESERVATION_WAITING && reservation->start <= core->now)
        open_occurrence(core, live);
    note_idleness(core, live);
    if (reservation->state == RESERVATION_CLOSING)
        return INT64_MAX;
    return reservation->state == RESERVATION_OPEN ? ends_at(reservation) : reservation->start;
}

/* All the ends come first, so that no one hears of two that hold the same cores. What is done here
 * may ask for another round. */
void reservations_wake(struct core *core)
{
    struct reservations *all = core->cluster.reservations;
    all->now = core->now;
    while (all->wake <= core->now) {
        all->wake = INT64_MAX;
        for (size_t i = all->count; i-- > 0;)
            end_due(core, all->items[i]);
        VEC_EACH (live, all) {
            int64_t due = open_due(core, *live);
            all->wake = MIN_OF(all->wake, due);
        }
    }
}

int64_t reservations_next_wake(const struct core *core)
{
    const struct reservations *all = core->cluster.reservations;
    return all->review_at ? MIN_OF(all->wake, all->review_at) : all->wake;
}

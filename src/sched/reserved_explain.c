#include "sched/reserved_explain.h"

#include "base/ranges.h"
#include "base/units.h"
#include "sched/place.h"
#include "sched/reserved_room.h"

/* One text serves all who may see the job, so it names none that could be hidden from them. */
static void reserved_name(const struct cluster *cluster, const struct reservation *reservation,
                          struct buf *out)
{
    if (!cluster->settings.query_other_jobs && !reservation->maintenance) {
        buf_add_text(out, "a reservation");
        return;
    }
    buf_printf(out, "%sreservation %s", reservation->maintenance ? "maintenance " : "",
               reservation_label(reservation));
}

enum reason reserved_explain_own(const struct live_reservation *own, struct buf *text)
{
    if (!own || own->reservation.state == RESERVATION_OPEN)
        return REASON_NONE;
    if (text) {
        buf_printf(text, "Queue not started. Its reservation, %s, starts at ",
                   reservation_label(&own->reservation));
        reservation_format_time(own->reservation.start, text);
    }
    return REASON_RESERVATION;
}

/* Replaces `shares` if it fits until `end`. */
static bool fits_until(struct trial trial, int64_t end, struct placement *shares)
{
    struct placement found = {0};
    struct obstacle why;
    trial.end = end;
    if (!room_in_pools(&trial, &why) || !place(&trial, &found))
        return false;
    placement_free(shares);
    *shares = found;
    return true;
}

/* Each reservation's next start, if that is before `end`. */
static struct ints starts_before(const struct cluster *cluster, int64_t end)
{
    struct ints starts = {0};
    VEC_EACH (live, cluster->reservations) {
        const struct reservation *reservation = &(*live)->reservation;
        int64_t start = reservation->start;
        if (reservation->state == RESERVATION_OPEN)
            start = reservation->later.count ? reservation->later.items[0] : FOREVER;
        if (reservation->state != RESERVATION_CLOSING && start < MIN_OF(end, FOREVER))
            *VEC_ADD(&starts) = start;
    }
    ranges_normalise(&starts);
    return starts;
}

/* The latest end that fits, with its placement; `period.start` if none does. */
static int64_t latest_end(const struct trial *trial, struct period period, struct placement *shares)
{
    struct ints starts = starts_before(trial->cluster, period.end);
    int64_t latest = period.start;
    for (size_t low = 0, high = starts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (fits_until(*trial, starts.items[middle], shares)) {
            latest = starts.items[middle];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    VEC_FREE(&starts);
    return latest;
}

static const struct reservation *culprit(const struct trial *trial, const struct placement *shares,
                                         struct period period)
{
    int64_t own = shape_reservation(trial->shape);
    const struct reservation *found = NULL;
    VEC_EACH (share, shares) {
        const struct reservation *other = reserved_in_the_way(&share->node->stock, own, period);
        if (other && (!found || other->maintenance > found->maintenance))
            found = other;
    }
    return found ? found : reserved_in_the_way(&trial->cluster->pool, own, period);
}

static void describe(const struct cluster *cluster, const struct reservation *other, int64_t now,
                     int64_t latest, bool is_busy, struct buf *text)
{
    struct period next;
    reserved_period(other, latest, &next);
    buf_add_text(text, next.start > now ? "It would run into " : "What it needs is kept by ");
    reserved_name(cluster, other, text);
    buf_add_text(text, next.start > now ? ", which starts at " : ", which started at ");
    reservation_format_time(next.start, text);
    if (latest == now) {
        buf_add_text(text, " and ends at ");
        reservation_format_time(next.end, text);
    } else if (is_busy) {
        buf_add_text(text, "; no walltime would run now, since other jobs have what it needs");
    } else {
        buf_add_text(text, "; the longest walltime that would run now is ");
        duration_format(latest - now, text);
    }
}

/* If other jobs stand in its way too, it is judged as if they had gone. */
static enum reason judge(struct trial trial, struct period period, struct placement *shares,
                         struct buf *text)
{
    struct trial unreserved = trial;
    unreserved.past_reservations = true;
    bool is_busy = !fits_until(unreserved, FOREVER, shares);
    trial.view = unreserved.view = is_busy ? VIEW_EMPTY : VIEW_CALENDAR;
    if (fits_until(trial, period.end, shares) ||
        (is_busy && !fits_until(unreserved, FOREVER, shares)))
        return REASON_NONE;
    int64_t latest = latest_end(&trial, period, shares);
    const struct reservation *other = culprit(&trial, shares, (struct period){latest, latest + 1});
    if (!other)
        other = culprit(&trial, shares, (struct period){latest, period.end});
    if (!other)
        return REASON_NONE;
    describe(trial.cluster, other, period.start, latest, is_busy, text);
    return other->maintenance ? REASON_MAINTENANCE : REASON_RESERVED;
}

enum reason reserved_explain(const struct trial *trial, struct buf *text)
{
    const struct reservations *all = trial->cluster->reservations;
    if (all->count == 0 || trial->shape->intrudes)
        return REASON_NONE;
    struct shape shape = *trial->shape;
    struct trial timed = *trial;
    struct placement shares = {0};
    timed.end = all->now + (shape.min_duration ? shape.min_duration : shape.duration);
    struct period period = reserved_trial_period(&timed);
    /* As one that can shrink, so that only the end that is tried counts. */
    shape.min_duration = 1;
    timed.shape = &shape;
    enum reason reason = judge(timed, period, &shares, text);
    placement_free(&shares);
    return reason;
}

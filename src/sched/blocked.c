#include "sched/blocked.h"

#include "sched/cohort.h"
#include "sched/layout.h"
#include "sched/line.h"
#include "sched/promise.h"

struct live_job *blocked_set_aside(struct cluster *cluster, struct blocked *blocked,
                                   struct live_job *job)
{
    *VEC_ADD(blocked) = job;
    line_set_aside(cluster, job);
    return line_seek(cluster, &job->rank);
}

void blocked_bring_back(struct cluster *cluster, struct blocked *blocked)
{
    VEC_EACH (job, blocked)
        if ((*job)->shape && !tree_is_linked(&(*job)->in_shape))
            line_bring_back(cluster, *job);
    VEC_FREE(blocked);
}

static bool is_first_of_its_shape(const struct blocked *blocked, size_t at)
{
    for (size_t i = 0; i < at; i++)
        if (blocked->items[i]->shape == blocked->items[at]->shape)
            return false;
    return true;
}

/* Returns its start. True in *is_kept if that is now a promise. */
static int64_t book_anew(struct cluster *cluster, const struct blocked *blocked, int64_t now,
                         bool *is_kept)
{
    const struct live_job *job = blocked->items[blocked->booked];
    size_t first = cluster->calendar.bookings.count;
    int64_t began = cluster->planning->work;
    int64_t work = UNLIMITED;
    struct plan plan;
    if (plan_and_book(cluster, job->shape, now, &work, &plan) &&
        is_first_of_its_shape(blocked, blocked->booked))
        layout_remember(cluster, job->shape, &plan.placement);
    struct memo memo = memo_make(cluster, began, now);
    *is_kept = memo.life && !job->rank.reservation;
    if (*is_kept)
        promise_make(cluster, job, &plan, first, memo)->is_heeded = blocked->is_of_pass;
    placement_free(&plan.placement);
    return plan.start;
}

static bool has_work_to_spare(const struct cluster *cluster, const struct blocked *blocked)
{
    const struct planning *planning = cluster->planning;
    if (blocked->is_of_pass)
        return !planning_is_spent(cluster);
    return !planning->slice || planning->work - blocked->began < planning->slice;
}

/* A promise that is due waits for a turn that has work to spare. Only a new one makes the pass
 * pause, so that each turn gets further than the last. */
static void book_next(struct cluster *cluster, struct blocked *blocked, int64_t now)
{
    struct promise *promise = promise_find(cluster, blocked->items[blocked->booked]);
    bool may_work = has_work_to_spare(cluster, blocked);
    bool is_new = !promise;
    bool is_kept;
    if (promise && !(may_work && promise_is_due(promise, now) &&
                     (blocked->is_of_pass || !promise->is_heeded))) {
        promise->sheaf.is_shelved = false;
        promise->is_heeded |= blocked->is_of_pass;
        blocked->last_start = promise->estimate.start;
        return;
    }
    if (!may_work && !blocked->is_of_pass)
        return;
    promise_drop(cluster, promise);
    blocked->last_start = book_anew(cluster, blocked, now, &is_kept);
    cluster->planning->all_are_due |= is_kept || !is_new;
    cluster->planning->is_paused |=
        blocked->is_of_pass && is_new && is_kept && planning_is_spent(cluster);
}

bool blocked_book(struct cluster *cluster, struct blocked *blocked, int64_t now)
{
    for (; blocked->booked < blocked->count; blocked->booked++) {
        if (blocked->is_of_pass && cluster->planning->is_paused)
            return false;
        blocked->last_start = 0;
        if (blocked->items[blocked->booked]->shape)
            book_next(cluster, blocked, now);
    }
    return true;
}

/* A booking that may never come does not count towards the depth, or the jobs behind it would have
 * none for as long. */
struct live_job *blocked_add(struct cluster *cluster, struct blocked *blocked, struct live_job *job,
                             int64_t now)
{
    cohort_rouse(cluster, job);
    struct live_job *next_shape = line_next_shape(job);
    struct live_job *next = blocked_set_aside(cluster, blocked, job);
    bool may_be_endless =
        blocked->has_no_walltime || calendar_last_end(&cluster->calendar) >= FOREVER;
    blocked->has_no_walltime |= job->shape->duration > MOST_SECONDS;
    if (!next_shape || blocked->endless == MOST_ENDLESS || !may_be_endless ||
        !blocked_book(cluster, blocked, now) || blocked->last_start < FOREVER)
        return next;
    blocked->endless++;
    line_bring_back(cluster, job);
    return next_shape;
}

bool blocked_may_be_booked(const struct cluster *cluster, const struct live_job *job, int64_t now)
{
    return plan_is_possible(cluster, job->shape) && !plan_blocker(cluster, job->shape, now);
}

void blocked_book_ahead(struct cluster *cluster, const struct rank *rank, size_t depth, int64_t now)
{
    struct blocked blocked = {.began = cluster->planning->work};
    struct live_job *job = line_front(cluster, rank->reservation);
    while (job && blocked.count < depth + blocked.endless && rank_compare(&job->rank, rank) < 0)
        job = blocked_may_be_booked(cluster, job, now) ? blocked_add(cluster, &blocked, job, now)
                                                       : line_next_shape(job);
    blocked_book(cluster, &blocked, now);
    blocked_bring_back(cluster, &blocked);
}

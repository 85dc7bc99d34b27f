#include "sched/why.h"

#include "sched/blocked.h"
#include "sched/cohort.h"
#include "sched/explain.h"
#include "sched/line.h"
#include "sched/pass.h"
#include "sched/plan.h"
#include "sched/policy.h"
#include "sched/remedy.h"
#include "sched/reserved.h"
#include "sched/standing.h"
#include "sched/survey.h"

enum { SHOWN_AHEAD = 5, MOST_COUNTED = 3000, COHORT_STEPS = 10 };
/* Beyond so many, a dormant job counts if the awake one before it does. */
enum { COUNTED_SINGLY = 50 };

static void wake_the_first(struct cluster *cluster, const struct rank *rank)
{
    struct blocked seen = {0};
    struct live_job *job = line_front(cluster, rank->reservation);
    for (int i = 0; job && i < COUNTED_SINGLY && rank_compare(&job->rank, rank) < 0; i++)
        job = plan_is_possible(cluster, job->shape) ? blocked_set_aside(cluster, &seen, job)
                                                    : line_next_shape(job);
    blocked_bring_back(cluster, &seen);
}

static void count_ahead(struct cluster *cluster, const struct rank *rank, int64_t now,
                        struct why *why)
{
    struct {
        VEC_FIELDS(const struct live_job *);
    } first = {0};
    int64_t steps = 0;
    wake_the_first(cluster, rank);
    for (const struct live_job *front = line_front(cluster, rank->reservation);
         front && rank_compare(&front->rank, rank) < 0; front = line_next_shape(front)) {
        if ((why->more_ahead = steps++ >= MOST_COUNTED))
            break;
        if (!plan_is_possible(cluster, front->shape))
            continue;
        for (const struct tree_link *link = &front->in_shape; link; link = tree_next(link)) {
            const struct live_job *other = CONTAINER_OF(link, struct live_job, in_shape);
            size_t at = first.count;
            if (rank_compare(&other->rank, rank) >= 0)
                break;
            while (at > 0 && rank_compare(&other->rank, &first.items[at - 1]->rank) < 0)
                at--;
            int64_t behind = cohort_count_ahead(cluster, other, rank, now);
            why->ahead += 1 + behind;
            steps += 1 + MIN_OF(behind, COHORT_STEPS);
            *VEC_INSERT(&first, at) = other;
            first.count = MIN_OF(first.count, SHOWN_AHEAD);
        }
    }
    VEC_EACH (other, &first)
        *VEC_ADD(&why->first_ahead) = (*other)->job.id;
    VEC_FREE(&first);
}

/* What no change to the request would cure, as the end of a remedy; NULL if there is nothing. */
static const char *other_wait(const struct cluster *cluster, const struct live_job *job,
                              int64_t now)
{
    switch (job->shape ? REASON_NONE : explain_not_ready(cluster, job, now, NULL)) {
    case REASON_HELD: return "; it must also be released";
    case REASON_QUEUE_STOPPED: return "; its queue must also be started";
    case REASON_RESERVATION: return "; it must also wait for its reservation";
    case REASON_BEGIN_TIME: return "; it must also wait for its start time";
    case REASON_DEPENDENCY:
    case REASON_DEPENDENCY_FAILED:
    case REASON_ARRAY: return "; it must also wait for other jobs";
    default:
        if (cluster->settings.scheduling && !cluster->settings.closing)
            return NULL;
        return "; scheduling must also be turned on";
    }
}

/* The first in which it has a chance, or else the last: the one that explain() speaks of. */
static const struct live_queue *queue_to_survey(const struct cluster *cluster,
                                                const struct shape *shape, bool *never)
{
    *never = false;
    VEC_EACH (queue, &shape->queues)
        if (place_would_fit(&(struct trial){cluster, shape, *queue, VIEW_WHOLE}))
            return *queue;
    *never = true;
    return shape->queues.items[shape->queues.count - 1];
}

static void work_out(struct cluster *cluster, const struct live_job *job, const struct shape *shape,
                     const struct rank *rank, int64_t now, struct why *why)
{
    const struct live_queue *queue = queue_to_survey(cluster, shape, &why->never);
    const char *caveat = other_wait(cluster, job, now);
    if (why->never) {
        struct buf text = {0};
        explain_allow(cluster);
        explain_room(cluster, job, &text);
        why->never_text = buf_take(&text);
    } else {
        count_ahead(cluster, rank, now, why);
    }
    why->outranks = !shape->inside && cluster->strata.count &&
                    worth_urgency(cluster->strata.items[0].worth) < standing_urgency(cluster, job);
    pass_book_ahead(cluster, rank, now);
    struct trial trial = plan_trial(cluster, shape, queue, now);
    /* Until its reservation opens, only the size of that says anything. */
    if (shape->inside && shape->inside->reservation.state != RESERVATION_OPEN)
        trial.view = VIEW_WHOLE;
    survey(&trial, why);
    /* With no backfill, nothing gets past a job that is ahead. */
    bool has_turn = pass_depth(&cluster->settings) || why->ahead == 0;
    if (why->never || (has_turn && !caveat))
        remedy_find(cluster, job, now, text_or(caveat, ""), why);
    calendar_drop_bookings(&cluster->calendar);
}

/* A job that is not ready is judged as if it were, so that it learns of a hopeless request now. */
void why_work_out(struct cluster *cluster, const struct live_job *job, int64_t now, struct why *why)
{
    if (job->shape) {
        work_out(cluster, job, job->shape, &job->rank, now, why);
        return;
    }
    if (job->queue->queue.queue_type == QUEUE_ROUTE)
        return;
    int64_t until;
    struct rank rank = policy_rank(cluster, job, now, &until);
    struct shape key = line_key(cluster, job, true);
    struct shape *shape = shape_new(cluster, &key);
    rank.reservation = shape_reservation(&key);
    if (shape)
        work_out(cluster, job, shape, &rank, now, why);
    shape_free(shape);
    shape_free_key(&key);
}

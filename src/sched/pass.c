#include "sched/pass.h"

#include "sched/backfill.h"
#include "sched/budget.h"
#include "sched/line.h"
#include "sched/policy.h"
#include "sched/promise.h"
#include "sched/setback.h"
#include "sched/standing.h"
#include "sched/victims.h"

/* In nodes looked at. The answers of the victims so far bring on the next pass. */
enum { CLAIM_WORK = 100000 };
/* What the core and its driver spend on each, in the units of sched/planning.h. */
enum { START_WORK = 100, PART_WORK = 30, PARK_WORK = 20 };

/* A pass over the jobs of one reservation, or over those in none. */
struct section {
    struct cluster *cluster;
    int64_t now;
    start_fn *start;
    claim_fn *claim;
    void *context;
    bool is_quiet; /* nothing has changed since the last pass, but for arrivals */
    struct blocked blocked;
    struct backfill backfill;
    size_t claim_work;
};

size_t pass_depth(const struct settings *settings)
{
    return settings->sched.policy == POLICY_FCFS ? 0 : (size_t)settings->backfill_depth;
}

/* Only for work that the next turn need not repeat. */
static void make_progress(struct cluster *cluster, int64_t work)
{
    planning_spend(cluster, work);
    if (!planning_is_spent(cluster))
        return;
    cluster->planning->is_paused = true;
    cluster->planning->is_midway = false;
}

static bool can_start(struct section *s, const struct shape *shape, struct plan *plan)
{
    if (!plan_now(s->cluster, shape, s->now, plan))
        return false;
    if (s->blocked.booked == s->blocked.count)
        return true;
    placement_free(&plan->placement);
    return blocked_book(s->cluster, &s->blocked, s->now) &&
           plan_now(s->cluster, shape, s->now, plan);
}

static bool can_start_at_risk(struct section *s, const struct live_job *job, struct plan *plan)
{
    struct cluster *cluster = s->cluster;
    if (!s->blocked.booked || !job->shape->likely_duration || job->shape->cpus > cluster->free_cpus)
        return false;
    VEC_EACH (ahead, &s->blocked)
        if ((*ahead)->shape && !policy_may_risk(cluster, job, *ahead, s->now))
            return false;
    return blocked_book(cluster, &s->blocked, s->now) &&
           plan_now_at_risk(cluster, job->shape, s->now, plan);
}

static bool is_urgent(const struct cluster *cluster, const struct live_job *job)
{
    return job->job.intrudes || strata_lie_below(cluster, job->rank.urgency);
}

static bool can_claim(struct section *s, const struct live_job *job, struct claim *claim)
{
    struct cluster *cluster = s->cluster;
    bool is_new = cluster->has_newcomer && rank_compare(&job->rank, &cluster->newcomer) >= 0;
    if (!is_urgent(cluster, job) || (s->is_quiet && !is_new) ||
        setback_puts_off(cluster, job, s->now) || !blocked_book(cluster, &s->blocked, s->now))
        return false;
    int64_t began = cluster->planning->work;
    *claim = (struct claim){0};
    if (victims_choose(cluster, job, job->shape, s->now, claim))
        return true;
    if (setback_note(cluster, job, memo_make(cluster, began, s->now)))
        make_progress(cluster, 0);
    return false;
}

/* Promises cost nothing to book, and once they all are, the index of nodes can go by them. */
static struct live_job *next_to_backfill(struct section *s, const struct live_job *job)
{
    struct cluster *cluster = s->cluster;
    if (cluster->calendar.sheaves.count && !job->rank.reservation) {
        if (!blocked_book(cluster, &s->blocked, s->now))
            return NULL;
        promises_index(cluster, s->now);
    }
    return backfill_next(cluster, &s->backfill, &job->rank, s->now);
}

/* For a job that cannot start. Returns the next to try. */
static struct live_job *pass_over(struct section *s, struct live_job *job)
{
    struct cluster *cluster = s->cluster;
    size_t depth = pass_depth(&cluster->settings);
    struct limit *limit =
        job->shape->budgets.count ? plan_blocker(cluster, job->shape, s->now) : NULL;
    bool is_full = depth && s->blocked.count == depth + s->blocked.endless;
    if (limit && job->shape->queues.count == 1 && !is_urgent(cluster, job)) {
        make_progress(cluster, PARK_WORK);
        return line_park(cluster, job, &limit->parked);
    }
    if (is_full && !is_urgent(cluster, job))
        return next_to_backfill(s, job);
    if (limit || is_full || !plan_is_possible(cluster, job->shape) || job->job.intrudes)
        return line_next_shape(job);
    return depth ? blocked_add(cluster, &s->blocked, job, s->now) : NULL;
}

/* Returns the next to try. */
static struct live_job *try_job(struct section *s, struct live_job *job)
{
    struct cluster *cluster = s->cluster;
    struct rank rank = job->rank;
    struct plan plan;
    struct claim wanted;
    if (can_start(s, job->shape, &plan) || can_start_at_risk(s, job, &plan)) {
        promise_drop(cluster, promise_find(cluster, job));
        s->start(s->context, job, &plan);
        make_progress(cluster, START_WORK + PART_WORK * (int64_t)plan.placement.count);
        placement_free(&plan.placement);
        return line_seek(cluster, &rank);
    }
    if (!can_claim(s, job, &wanted))
        return cluster->planning->is_paused ? NULL : pass_over(s, job);
    /* Its victims' uses will change under the bookings, so those are made again. */
    calendar_drop_bookings(&cluster->calendar);
    s->blocked.booked = 0;
    s->claim(s->context, job, &wanted);
    make_progress(cluster, START_WORK);
    s->claim_work += cluster->nodes.count;
    return s->claim_work < CLAIM_WORK ? line_seek(cluster, &rank) : NULL;
}

/* From `job` on, as far as jobs are in the same reservation as it is, or like it in none. */
static void run_section(struct section s, struct live_job *job)
{
    struct cluster *cluster = s.cluster;
    int64_t reservation = job->rank.reservation;
    while (job && job->rank.reservation == reservation && !cluster->planning->is_paused &&
           (cluster->free_cpus > 0 || is_urgent(cluster, job)))
        job = try_job(&s, job);
    blocked_bring_back(cluster, &s.blocked);
    calendar_drop_bookings(&cluster->calendar);
    VEC_FREE(&s.backfill.counts);
}

/* After a pause, `is_stuck` serves only to tell if room grows before the next turn. */
void pass_run(struct cluster *cluster, int64_t now, start_fn *start, claim_fn *claim, void *context)
{
    struct planning *planning = cluster->planning;
    struct section section = {cluster, now, start, claim, context, .blocked.is_of_pass = true};
    uint64_t version = cluster->version;
    bool was_paused = planning->is_paused;
    setbacks_review(cluster, now);
    section.is_quiet = cluster->is_stuck && !was_paused;
    planning->all_are_due |= !cluster->is_stuck;
    planning->is_paused = false;
    promises_review(cluster, planning->passed != version, now);
    struct live_job *job = line_seek(cluster, NULL);
    if (!job)
        promises_drop_all(cluster);
    while (job && !planning->is_paused) {
        int64_t reservation = job->rank.reservation;
        run_section(section, job);
        job = reservation ? line_front(cluster, reservation - 1) : NULL;
    }
    if (!planning->is_paused) {
        planning->is_paused = planning->is_midway && planning->all_are_due;
        planning->is_midway = false;
    }
    planning->all_are_due |= planning->is_paused && !planning->is_midway;
    planning->passed = cluster->version;
    cluster->is_stuck = cluster->version == version || planning->is_paused;
    cluster->has_newcomer = false;
}

void pass_forgo(struct cluster *cluster)
{
    struct planning *planning = cluster->planning;
    cluster->is_stuck &=
        !planning->is_paused && cluster->calendar.sheaves.count + planning->setbacks.count == 0;
    planning->is_paused = planning->is_midway = false;
    planning->setbacks.count = 0;
    promises_drop_all(cluster);
}

int64_t pass_next_due(const struct cluster *cluster, int64_t now)
{
    int64_t promise = promises_next_due(cluster, now);
    int64_t setback = setbacks_next_due(cluster, now);
    return cluster->planning->is_paused ? now : MIN_OF(promise, setback);
}

void pass_book_ahead(struct cluster *cluster, const struct rank *rank, int64_t now)
{
    blocked_book_ahead(cluster, rank, pass_depth(&cluster->settings), now);
}

void pass_foresee_claim(struct cluster *cluster, const struct live_job *job, int64_t now,
                        struct claim *claim)
{
    struct plan plan;
    if (!job->shape || !is_urgent(cluster, job))
        return;
    pass_book_ahead(cluster, &job->rank, now);
    if (!plan_now(cluster, job->shape, now, &plan))
        victims_choose(cluster, job, job->shape, now, claim);
    placement_free(&plan.placement);
    calendar_drop_bookings(&cluster->calendar);
}

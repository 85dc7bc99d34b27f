#include "sched/pass.h"

#include "sched/budget.h"
#include "sched/layout.h"
#include "sched/line.h"
#include "sched/policy.h"
#include "sched/standing.h"
#include "sched/victims.h"

enum { ESTIMATE_WORK = 1000000, ESTIMATE_LIFE = 5 };
/* In nodes looked at. The answers of the victims so far bring on the next pass. */
enum { CLAIM_WORK = 100000 };

/* Jobs that must wait, hidden from the line so that those behind them come up. */
struct blocked {
    VEC_FIELDS(struct live_job *);
    size_t booked;
    int64_t last_start;
    bool has_no_walltime;
    size_t endless;         /* how many wait for a job that has no walltime */
    struct opening opening; /* what they leave, as of the version `measured` and that many booked */
    int64_t widest;         /* and the most CPUs that are free on one node */
    uint64_t measured;
    size_t measured_booked;
};

static struct live_job *set_aside(struct cluster *cluster, struct blocked *blocked,
                                  struct live_job *job)
{
    *VEC_ADD(blocked) = job;
    line_set_aside(cluster, job);
    return line_seek(cluster, &job->rank);
}

static void bring_back(struct cluster *cluster, struct blocked *blocked)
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

static void book_blocked(struct cluster *cluster, struct blocked *blocked, int64_t now)
{
    for (; blocked->booked < blocked->count; blocked->booked++) {
        int64_t work = UNLIMITED;
        struct shape *shape = blocked->items[blocked->booked]->shape;
        struct plan plan = {0};
        if (shape && plan_and_book(cluster, shape, now, &work, &plan) &&
            is_first_of_its_shape(blocked, blocked->booked))
            layout_remember(cluster, shape, &plan.placement);
        blocked->last_start = plan.start;
        placement_free(&plan.placement);
    }
}

/* Returns the next job to try. A booking that may never come does not count towards the depth, or
 * the jobs behind it would have none for as long. */
static struct live_job *block(struct cluster *cluster, struct blocked *blocked,
                              struct live_job *job, int64_t now)
{
    struct live_job *next_shape = line_next_shape(job);
    struct live_job *next = set_aside(cluster, blocked, job);
    bool may_be_endless =
        blocked->has_no_walltime || calendar_last_end(&cluster->calendar) >= FOREVER;
    blocked->has_no_walltime |= job->shape->duration > MOST_SECONDS;
    if (!next_shape || blocked->endless == MOST_ENDLESS || !may_be_endless)
        return next;
    book_blocked(cluster, blocked, now);
    if (blocked->last_start < FOREVER)
        return next;
    blocked->endless++;
    line_bring_back(cluster, job);
    return next_shape;
}

size_t pass_depth(const struct settings *settings)
{
    return settings->sched.policy == POLICY_FCFS ? 0 : (size_t)settings->backfill_depth;
}

static bool can_start(struct cluster *cluster, struct blocked *blocked, const struct shape *shape,
                      int64_t now, struct plan *plan)
{
    if (!plan_now(cluster, shape, now, plan))
        return false;
    if (blocked->booked == blocked->count)
        return true;
    placement_free(&plan->placement);
    book_blocked(cluster, blocked, now);
    return plan_now(cluster, shape, now, plan);
}

static bool can_start_at_risk(struct cluster *cluster, struct blocked *blocked,
                              const struct live_job *job, int64_t now, struct plan *plan)
{
    if (!blocked->booked || !job->shape->likely_duration || job->shape->cpus > cluster->free_cpus)
        return false;
    VEC_EACH (ahead, blocked)
        if ((*ahead)->shape && !policy_may_risk(cluster, job, *ahead, now))
            return false;
    book_blocked(cluster, blocked, now);
    return plan_now_at_risk(cluster, job->shape, now, plan);
}

/* A job that runs past the first booking can have only the CPUs that are still free then. */
static struct opening measure_opening(const struct cluster *cluster, int64_t now)
{
    const struct uses *bookings = &cluster->calendar.bookings;
    struct opening opening = {cluster->free_cpus, cluster->free_cpus};
    int64_t first = UNLIMITED;
    VEC_EACH (booking, bookings)
        first = MIN_OF(first, (*booking)->start);
    opening.seconds = first - now;
    VEC_EACH (booking, bookings) {
        const struct stock *stock = (*booking)->stock;
        if (!stock->gives_cpus || stock->bookings.items[0] != *booking)
            continue;
        int64_t free_now = calendar_room(stock, RESOURCE_CPUS, NULL, 0);
        int64_t free_then = calendar_room(stock, RESOURCE_CPUS, NULL, first + 1);
        opening.lasting_cpus -= MAX_OF(free_now, 0) - MAX_OF(free_then, 0);
    }
    return opening;
}

/* The emptiest node of each priority is the last of those. */
static int64_t measure_widest(const struct cluster *cluster)
{
    int64_t widest = 0;
    for (const struct tree_link *first = tree_first(&cluster->by_fill); first;) {
        int64_t priority = CONTAINER_OF(first, const struct live_node, by_fill)->priority;
        first = NULL;
        for (const struct tree_link *link = cluster->by_fill.root; link;) {
            const struct live_node *node = CONTAINER_OF(link, const struct live_node, by_fill);
            widest = MAX_OF(widest, node->free_cpus);
            first = node->priority < priority ? link : first;
            link = link->child[node->priority >= priority];
        }
    }
    return widest;
}

/* Each budget has shapes of its own, so many may be too wide for the same scattered CPUs. */
static bool is_too_wide(const struct shape *shape, int64_t widest)
{
    const struct chunk *chunk = shape->demand.chunks.items;
    return chunk && chunk->cpus > widest && !chunk->host && !shape->intrudes;
}

/* With all the bookings taken, only a job that can start matters. */
static struct live_job *next_to_backfill(struct cluster *cluster, struct blocked *blocked,
                                         const struct live_job *job, int64_t now)
{
    if (cluster->is_stuck && !cluster->has_newcomer)
        return NULL;
    if (cluster->is_stuck && rank_compare(&job->rank, &cluster->newcomer) < 0)
        return line_seek(cluster, &cluster->newcomer);
    if (blocked->measured != cluster->version || blocked->measured_booked != blocked->booked) {
        blocked->opening = measure_opening(cluster, now);
        blocked->widest = measure_widest(cluster);
        blocked->measured = cluster->version;
        blocked->measured_booked = blocked->booked;
    }
    struct live_job *next = line_next_within(job, &blocked->opening);
    while (next && is_too_wide(next->shape, blocked->widest))
        next = line_next_within(next, &blocked->opening);
    return next;
}

static bool is_urgent(const struct cluster *cluster, const struct live_job *job)
{
    return job->job.intrudes || strata_lie_below(cluster, job->rank.urgency);
}

static bool can_claim(struct cluster *cluster, struct blocked *blocked, const struct live_job *job,
                      int64_t now, struct claim *claim)
{
    bool is_new = cluster->has_newcomer && rank_compare(&job->rank, &cluster->newcomer) >= 0;
    if (!is_urgent(cluster, job) || (cluster->is_stuck && !is_new))
        return false;
    book_blocked(cluster, blocked, now);
    *claim = (struct claim){0};
    return victims_choose(cluster, job, job->shape, now, claim);
}

/* For a job that cannot start. Returns the next to try. */
static struct live_job *pass_over(struct cluster *cluster, struct blocked *blocked,
                                  struct live_job *job, int64_t now)
{
    size_t depth = pass_depth(&cluster->settings);
    struct limit *limit = job->shape->budgets.count ? plan_blocker(cluster, job->shape, now) : NULL;
    bool is_full = depth && blocked->count == depth + blocked->endless;
    if (limit && job->shape->queues.count == 1 && !is_urgent(cluster, job))
        return line_park(cluster, job, &limit->parked);
    if (is_full && !is_urgent(cluster, job))
        return next_to_backfill(cluster, blocked, job, now);
    if (limit || is_full || !plan_is_possible(cluster, job->shape) || job->job.intrudes)
        return line_next_shape(job);
    return depth ? block(cluster, blocked, job, now) : NULL;
}

/* From `job` on, as far as jobs are in the same reservation as it is, or like it in none. */
static void run_section(struct cluster *cluster, struct live_job *job, int64_t now, start_fn *start,
                        claim_fn *claim, void *context)
{
    int64_t section = job->rank.reservation;
    size_t claim_work = 0;
    struct blocked blocked = {0};
    while (job && job->rank.reservation == section &&
           (cluster->free_cpus > 0 || is_urgent(cluster, job))) {
        struct rank rank = job->rank;
        struct plan plan;
        struct claim wanted;
        if (can_start(cluster, &blocked, job->shape, now, &plan) ||
            can_start_at_risk(cluster, &blocked, job, now, &plan)) {
            start(context, job, &plan);
            placement_free(&plan.placement);
            job = line_seek(cluster, &rank);
        } else if (can_claim(cluster, &blocked, job, now, &wanted)) {
            /* Its victims' uses will change under the bookings, so those are made again. */
            calendar_drop_bookings(&cluster->calendar);
            blocked.booked = 0;
            claim(context, job, &wanted);
            claim_work += cluster->nodes.count;
            job = claim_work < CLAIM_WORK ? line_seek(cluster, &rank) : NULL;
        } else {
            job = pass_over(cluster, &blocked, job, now);
        }
    }
    bring_back(cluster, &blocked);
    calendar_drop_bookings(&cluster->calendar);
}

void pass_run(struct cluster *cluster, int64_t now, start_fn *start, claim_fn *claim, void *context)
{
    uint64_t version = cluster->version;
    for (struct live_job *job = line_seek(cluster, NULL); job;) {
        int64_t section = job->rank.reservation;
        run_section(cluster, job, now, start, claim, context);
        job = section ? line_front(cluster, section - 1) : NULL;
    }
    cluster->is_stuck = cluster->version == version;
    cluster->has_newcomer = false;
}

static bool may_be_booked(const struct cluster *cluster, const struct live_job *job, int64_t now)
{
    return plan_is_possible(cluster, job->shape) && !plan_blocker(cluster, job->shape, now);
}

void pass_book_ahead(struct cluster *cluster, const struct rank *rank, int64_t now)
{
    struct blocked blocked = {0};
    struct live_job *job = line_front(cluster, rank->reservation);
    while (job && blocked.count < pass_depth(&cluster->settings) + blocked.endless &&
           rank_compare(&job->rank, rank) < 0)
        job = may_be_booked(cluster, job, now) ? block(cluster, &blocked, job, now)
                                               : line_next_shape(job);
    book_blocked(cluster, &blocked, now);
    bring_back(cluster, &blocked);
}

static void record(struct cluster *cluster, struct live_job *job, const struct plan *plan)
{
    object_free(&estimate_schema, &job->estimate);
    job->estimated = cluster->version;
    if (plan->start >= FOREVER)
        return;
    job->estimate.start = plan->start;
    VEC_EACH (share, &plan->placement)
        share_part(cluster, share, plan->shape, objects_add(&part_schema, &job->estimate.parts));
}

/* An array's estimate is for its next task, but the rest too are ahead of later jobs. Returns the
 * start, or UNSET. */
static int64_t estimate(struct cluster *cluster, struct live_job *job, int64_t after, int64_t *work)
{
    const struct job *record_of = &job->job;
    int64_t tasks = job_is_array(record_of) ? spans_size(&record_of->array.waiting) : 1;
    int64_t start = UNSET;
    if (record_of->array_limit && job_is_array(record_of))
        tasks = MIN_OF(tasks, record_of->array_limit - job->started_tasks);
    struct plan plan;
    for (; tasks > 0 && plan_and_book(cluster, job->shape, after, work, &plan); tasks--) {
        if (start == UNSET)
            record(cluster, job, &plan);
        start = plan.start;
        placement_free(&plan.placement);
        if (*work <= 0 || start >= FOREVER)
            break;
    }
    return start;
}

void pass_estimate(struct cluster *cluster, int64_t now)
{
    if (cluster->estimated == cluster->version && now - cluster->estimated_at < ESTIMATE_LIFE)
        return;
    bool in_order = pass_depth(&cluster->settings) == 0;
    struct blocked planned = {0};
    struct live_job *job = line_seek(cluster, NULL);
    int64_t after = now - 1;
    cluster->estimated = ++cluster->version;
    cluster->estimated_at = now;
    for (int64_t work = ESTIMATE_WORK; job && work > 0 && after < FOREVER; work--) {
        if (!may_be_booked(cluster, job, now)) {
            job = line_next_shape(job);
            continue;
        }
        int64_t start = estimate(cluster, job, after, &work);
        if (in_order && start != UNSET && !job->reservation)
            after = start - 1;
        job = set_aside(cluster, &planned, job);
    }
    bring_back(cluster, &planned);
    calendar_drop_bookings(&cluster->calendar);
}

void pass_estimate_newcomer(struct cluster *cluster, struct live_job *job, int64_t now)
{
    struct plan plan;
    pass_estimate(cluster, now);
    if (!job->shape ||
        (pass_depth(&cluster->settings) == 0 && line_front(cluster, job->rank.reservation) != job))
        return;
    pass_book_ahead(cluster, &job->rank, now);
    if (plan_now(cluster, job->shape, now, &plan))
        record(cluster, job, &plan);
    placement_free(&plan.placement);
    calendar_drop_bookings(&cluster->calendar);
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

/* Estimated starts; see sched/pass.h. */

#include "sched/line.h"
#include "sched/pass.h"
#include "sched/promise.h"

enum { ESTIMATE_WORK = 1000000, ESTIMATE_LIFE = 5, JOB_WORK = 30 };
/* A server's estimates get less work for each so many nodes, since it has more else to do. */
enum { NODES_A_SHARE = 250 };

static void record(struct cluster *cluster, struct live_job *job, int64_t start)
{
    object_free(&estimate_schema, &job->estimate);
    job->estimated = cluster->estimated;
    job->estimate.start = start < FOREVER ? start : 0;
}

static void record_plan(struct cluster *cluster, struct live_job *job, const struct plan *plan)
{
    record(cluster, job, plan->start);
    if (plan->start < FOREVER)
        plan_list_parts(cluster, plan, &job->estimate.parts);
}

/* Returns its start, or UNSET. */
static int64_t follow_promise(struct cluster *cluster, struct live_job *job, int64_t now)
{
    struct promise *promise = promise_find(cluster, job);
    if (!promise || promise->estimate.parts.count == 0)
        return UNSET;
    int64_t start = MAX_OF(promise->estimate.start, now);
    promise->sheaf.is_shelved = false;
    record(cluster, job, start);
    VEC_EACH (part, &promise->estimate.parts)
        if (start < FOREVER)
            object_copy(&part_schema, VEC_ADD(&job->estimate.parts), part);
    return start;
}

/* An array's estimate is for its next task, but the rest too are ahead of later jobs. Returns the
 * start, or UNSET. */
static int64_t estimate(struct cluster *cluster, struct live_job *job, int64_t after, int64_t *work)
{
    const struct job *record_of = &job->job;
    int64_t tasks = job_is_array(record_of) ? spans_size(&record_of->array.waiting) : 1;
    int64_t start = follow_promise(cluster, job, after + 1);
    if (record_of->array_limit && job_is_array(record_of))
        tasks = MIN_OF(tasks, record_of->array_limit - job->started_tasks);
    struct plan plan;
    for (tasks -= start != UNSET; tasks > 0 && *work > 0 && start < FOREVER &&
                                  plan_and_book(cluster, job->shape, after, work, &plan);
         tasks--) {
        if (start == UNSET)
            record_plan(cluster, job, &plan);
        start = plan.start;
        placement_free(&plan.placement);
    }
    return start;
}

/* However dear, the first jobs get their promises, and so their estimates. */
static int64_t allow_work(struct cluster *cluster, int64_t now)
{
    int64_t shares = cluster->planning->slice ? (int64_t)cluster->nodes.count / NODES_A_SHARE : 0;
    size_t depth = pass_depth(&cluster->settings);
    if (shares) {
        blocked_book_ahead(cluster, &(struct rank){.urgency = INT64_MIN}, MAX_OF(depth, 1), now);
        calendar_drop_bookings(&cluster->calendar);
    }
    return ESTIMATE_WORK / (1 + shares);
}

/* They outlast a change only if the work ran out, since a new job then would have had none. */
static void estimate_anew(struct cluster *cluster, int64_t now)
{
    bool in_order = pass_depth(&cluster->settings) == 0;
    int64_t began = cluster->planning->work;
    int64_t work = allow_work(cluster, now);
    struct blocked planned = {0};
    struct live_job *job = line_seek(cluster, NULL);
    int64_t after = now - 1;
    cluster->estimated++;
    for (; job && work > 0 && after < FOREVER; work -= JOB_WORK) {
        planning_spend(cluster, JOB_WORK);
        if (!blocked_may_be_booked(cluster, job, now)) {
            job = line_next_shape(job);
            continue;
        }
        int64_t start = estimate(cluster, job, after, &work);
        if (in_order && start != UNSET && !job->reservation)
            after = start - 1;
        job = blocked_set_aside(cluster, &planned, job);
    }
    blocked_bring_back(cluster, &planned);
    calendar_drop_bookings(&cluster->calendar);
    cluster->planning->estimates =
        memo_make(cluster, work > 0 ? cluster->planning->work : began, now);
}

void pass_estimate(struct cluster *cluster, int64_t now)
{
    const struct memo *memo = &cluster->planning->estimates;
    if (!memo_is_young(memo, now) &&
        (memo->version != cluster->version || now - memo->made >= ESTIMATE_LIFE))
        estimate_anew(cluster, now);
}

bool pass_has_estimate(const struct cluster *cluster, const struct live_job *job, int64_t now)
{
    const struct memo *memo = &cluster->planning->estimates;
    return job->shape && job->estimated == cluster->estimated &&
           (memo->version == cluster->version || memo_is_young(memo, now));
}

void pass_estimate_newcomer(struct cluster *cluster, struct live_job *job, int64_t now)
{
    struct plan plan;
    estimate_anew(cluster, now);
    if (!job->shape ||
        (pass_depth(&cluster->settings) == 0 && line_front(cluster, job->rank.reservation) != job))
        return;
    pass_book_ahead(cluster, &job->rank, now);
    if (plan_now(cluster, job->shape, now, &plan))
        record_plan(cluster, job, &plan);
    placement_free(&plan.placement);
    calendar_drop_bookings(&cluster->calendar);
}

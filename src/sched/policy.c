#include "sched/policy.h"

#include <math.h>
#include <stdlib.h>

#include "sched/fair_share.h"
#include "sched/formula.h"
#include "sched/learning.h"

enum { FORMULA_PERIOD = 60 };

/* The responsive policy's constants; docs/simulator.md gives the reasons. */
enum { LEAST_PATIENCE = 3600, PATIENCE_PARTS = 3, RISK_PATIENCES = 2 };
#define WIDTH_EXPONENT 0.25

static bool is_responsive(const struct cluster *cluster)
{
    return cluster->settings.sched.policy == POLICY_RESPONSIVE;
}

static int64_t queue_priority(const struct cluster *cluster, const struct live_job *job)
{
    int64_t priority = job->queue->queue.priority;
    VEC_EACH (name, &job->job.queues) {
        const struct live_queue *queue = cluster_queue(cluster, *name);
        priority = queue ? MAX_OF(priority, queue->queue.priority) : priority;
    }
    return priority;
}

/* A job that has waited this long is no longer passed for being long. It follows the waits that the
 * site really has, since a fixed time would be too long for some sites and too short for others. */
static int64_t patience(const struct cluster *cluster)
{
    int64_t learnt = learning_longest_wait(cluster->learning) / PATIENCE_PARTS;
    return MIN_OF(MAX_OF(learnt, LEAST_PATIENCE), cluster->settings.sched.max_starve);
}

static int64_t waiting_since(const struct job *job)
{
    return MAX_OF(job->eligible, job->aged_from);
}

/* The overdue go first, by age; then the rest, the shortest first. */
static double responsive_score(const struct cluster *cluster, const struct job *job, int64_t now,
                               int64_t *until)
{
    int64_t overdue_at = waiting_since(job) + patience(cluster);
    if (overdue_at <= now)
        return (double)(FOREVER - waiting_since(job));
    *until = overdue_at;
    int64_t seconds = policy_duration(cluster, job);
    if (job->predicted)
        seconds = MIN_OF(seconds, job->predicted);
    return -(double)seconds * pow((double)demand_cpus(&job->demand), WIDTH_EXPONENT);
}

struct rank policy_rank(const struct cluster *cluster, const struct live_job *live, int64_t now,
                        int64_t *until)
{
    const struct settings *settings = &cluster->settings;
    const struct job *job = &live->job;
    int64_t starves_at = waiting_since(job) + settings->sched.max_starve;
    struct rank rank = {.starving_since = FOREVER, .position = job->position, .id = job->id};
    *until = FOREVER;
    if (starves_at <= now) {
        rank.starving_since = starves_at;
        return rank;
    }
    *until = starves_at;
    struct factors factors = fair_share_factors(cluster, live);
    if (settings->job_sort_formula) {
        struct formula_input input = {cluster, job, queue_priority(cluster, live), now, factors};
        rank.score = formula_value(settings->job_sort_formula, &input);
        if (input.used_time)
            *until = MIN_OF(*until, now - now % FORMULA_PERIOD + FORMULA_PERIOD);
        return rank;
    }
    rank.queue_priority = queue_priority(cluster, live);
    rank.priority = factors.total;
    if (is_responsive(cluster))
        rank.score = responsive_score(cluster, job, now, until);
    else if (settings->sched.size_weight)
        rank.score = (double)settings->sched.size_weight * (double)demand_cpus(&job->demand) -
                     (double)job->aged_from;
    return rank;
}

bool policy_may_favour_larger(const struct cluster *cluster)
{
    return cluster->settings.job_sort_formula ||
           (cluster->settings.sched.size_weight && !is_responsive(cluster));
}

/* What is expected of it short of its walltime; else 0. */
static int64_t guess(const struct job *job)
{
    int64_t seconds = job->soft_walltime;
    return job->min_walltime || (job->walltime && seconds >= job->walltime) ? 0 : seconds;
}

int64_t policy_duration(const struct cluster *cluster, const struct job *job)
{
    int64_t seconds = guess(job) ? guess(job) : job->walltime;
    return seconds ? seconds : 2 * FOREVER;
}

/* Rounding up leaves a margin, and lets similar jobs share a shape. */
int64_t policy_likely_duration(const struct cluster *cluster, const struct job *job)
{
    if (!is_responsive(cluster) || !job->predicted || job->min_walltime)
        return 0;
    int64_t seconds = 1;
    while (seconds <= job->predicted)
        seconds *= 2;
    return seconds < policy_duration(cluster, job) ? seconds : 0;
}

bool policy_may_risk(const struct cluster *cluster, const struct live_job *job,
                     const struct live_job *blocked, int64_t now)
{
    if (cluster->settings.job_sort_formula ||
        now >= waiting_since(&blocked->job) + RISK_PATIENCES * patience(cluster))
        return false;
    int order = compare_ints(queue_priority(cluster, job), queue_priority(cluster, blocked));
    return order ? order > 0
                 : fair_share_factors(cluster, job).total >=
                       fair_share_factors(cluster, blocked).total;
}

/* A guess that runs out is doubled, up to the walltime. */
int64_t policy_end(const struct cluster *cluster, const struct job *job, int64_t now,
                   int64_t *until)
{
    int64_t started = job->run.started;
    int64_t limit = job->walltime ? started + job->walltime : FOREVER;
    int64_t seconds = guess(job);
    *until = FOREVER;
    if (job->state == JOB_ENDING)
        return MIN_OF(now, limit);
    while (seconds && started + seconds <= now)
        seconds *= 2;
    if (seconds && started + seconds < limit)
        *until = started + seconds;
    return MIN_OF(*until, limit);
}

int64_t policy_predict(const struct cluster *cluster, const struct job *job)
{
    return is_responsive(cluster) ? learning_predict(cluster->learning, job) : 0;
}

void policy_learn(struct cluster *cluster, const struct job *finished)
{
    learning_add(&cluster->learning, finished);
}

void policy_forget(struct cluster *cluster)
{
    free(cluster->learning);
    cluster->learning = NULL;
}

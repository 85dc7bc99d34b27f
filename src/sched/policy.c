#include "sched/policy.h"

#include <stdlib.h>

#include "sched/formula.h"

enum { FORMULA_PERIOD = 60 };

/* The last two run times of each user. */
struct memory {
    struct tree_link link;
    int64_t uid;
    int64_t runs[2];
};

struct learning {
    struct tree by_user;
};

#define MEMORY_OF(pointer) CONTAINER_OF(pointer, struct memory, link)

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

struct rank policy_rank(const struct cluster *cluster, const struct live_job *live, int64_t now,
                        int64_t *until)
{
    const struct settings *settings = &cluster->settings;
    const struct job *job = &live->job;
    int64_t starves_at = MAX_OF(job->eligible, job->aged_from) + settings->sched.max_starve;
    struct rank rank = {FOREVER, .position = job->position, .id = job->id};
    *until = FOREVER;
    if (starves_at <= now) {
        rank.starving_since = starves_at;
        return rank;
    }
    *until = starves_at;
    if (settings->job_sort_formula) {
        struct formula_input input = {cluster, job, queue_priority(cluster, live), now};
        rank.score = formula_value(settings->job_sort_formula, &input);
        if (input.used_time)
            *until = MIN_OF(*until, now - now % FORMULA_PERIOD + FORMULA_PERIOD);
        return rank;
    }
    rank.queue_priority = queue_priority(cluster, live);
    rank.priority = job->priority - job->nice;
    if (is_responsive(cluster))
        rank.score = -(double)policy_duration(cluster, job);
    else if (settings->sched.size_weight)
        rank.score = (double)settings->sched.size_weight * (double)demand_cpus(&job->demand) -
                     (double)job->aged_from;
    return rank;
}

/* What is expected of it short of its walltime; else 0. */
static int64_t guess(const struct cluster *cluster, const struct job *job)
{
    int64_t seconds = job->soft_walltime;
    if (!seconds && is_responsive(cluster))
        seconds = job->predicted;
    return job->min_walltime || (job->walltime && seconds >= job->walltime) ? 0 : seconds;
}

int64_t policy_duration(const struct cluster *cluster, const struct job *job)
{
    int64_t seconds = guess(cluster, job) ? guess(cluster, job) : job->walltime;
    return seconds ? seconds : 2 * FOREVER;
}

/* A guess that runs out is doubled, up to the walltime. */
int64_t policy_end(const struct cluster *cluster, const struct job *job, int64_t now,
                   int64_t *until)
{
    int64_t started = job->run.started;
    int64_t limit = job->walltime ? started + job->walltime : FOREVER;
    int64_t seconds = guess(cluster, job);
    *until = FOREVER;
    if (job->state == JOB_ENDING)
        return MIN_OF(now, limit);
    while (seconds && started + seconds <= now)
        seconds *= 2;
    if (seconds && started + seconds < limit)
        *until = started + seconds;
    return MIN_OF(*until, limit);
}

static int compare_users(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(MEMORY_OF(a)->uid, MEMORY_OF(b)->uid);
}

static struct memory *recall(const struct cluster *cluster, int64_t uid)
{
    struct memory probe = {.uid = uid};
    struct tree_link *link =
        cluster->learning ? tree_find(&cluster->learning->by_user, &probe.link) : NULL;
    return link ? MEMORY_OF(link) : NULL;
}

int64_t policy_predict(const struct cluster *cluster, const struct job *job)
{
    const struct memory *memory = recall(cluster, job->owner.uid);
    return memory && is_responsive(cluster) ? (memory->runs[0] + memory->runs[1] + 1) / 2 : 0;
}

void policy_learn(struct cluster *cluster, const struct job *finished)
{
    if (!finished->run.parts.count)
        return;
    int64_t seconds = MAX_OF(finished->run.ended - finished->run.started, 1);
    struct memory *memory = recall(cluster, finished->owner.uid);
    if (!cluster->learning) {
        cluster->learning = mem_alloc(1, sizeof *cluster->learning);
        cluster->learning->by_user.compare = compare_users;
    }
    if (!memory) {
        memory = mem_alloc(1, sizeof *memory);
        *memory = (struct memory){.uid = finished->owner.uid, .runs = {seconds}};
        tree_add(&cluster->learning->by_user, &memory->link);
    }
    memory->runs[1] = memory->runs[0];
    memory->runs[0] = seconds;
}

void policy_forget(struct cluster *cluster)
{
    for (struct tree_link *link;
         cluster->learning && (link = tree_first(&cluster->learning->by_user));) {
        tree_remove(&cluster->learning->by_user, link);
        free(MEMORY_OF(link));
    }
    free(cluster->learning);
    cluster->learning = NULL;
}

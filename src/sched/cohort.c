#include "sched/cohort.h"

#include "sched/budget.h"
#include "sched/limits.h"
#include "sched/line.h"
#include "sched/policy.h"

static struct job_entry *entry_at(const struct tree_link *link)
{
    return link ? CONTAINER_OF(link, struct job_entry, in_cohort) : NULL;
}

struct job_entry *cohort_first(const struct cohort *cohort)
{
    return entry_at(tree_first(&cohort->members));
}

struct job_entry *cohort_behind(const struct job_entry *entry)
{
    return entry->cohort ? entry_at(tree_next(&entry->in_cohort)) : NULL;
}

static bool weighs_intake(const struct job_rules *rules)
{
    VEC_EACH (quota, &rules->quotas)
        if (quota->resource && quota_kind_named(quota->name)->counting != COUNTING_STARTED)
            return true;
    return false;
}

bool cohort_may_mix(const struct cluster *cluster, const struct live_job *live)
{
    const struct job *job = &live->job;
    if (job->min_walltime || job->soft_walltime || job->deadline || job->queues.count ||
        job->intrudes)
        return false;
    const struct queue *queue = &cluster_queue(cluster, job->queue)->queue;
    return !policy_may_favour_larger(cluster) && queue->queue_type != QUEUE_ROUTE &&
           !weighs_intake(&queue->rules) && !weighs_intake(&cluster->settings.rules) &&
           !limits_find_too_small(cluster, queue, job);
}

/* Members that are not eligible are in no line, and need no cover. */
bool cohort_covers(const struct job_entry *entry)
{
    for (const struct job_entry *other = cohort_first(entry->cohort); other != entry;
         other = cohort_behind(other))
        if (!entry->stamp.eligible || scale_is_within(&other->scale, &entry->scale))
            return true;
    return false;
}

/* It ends at a member that is within the job's scale, since that covers all that the job does. */
static void rouse_uncovered(struct cluster *cluster, const struct live_job *job)
{
    const struct scale *own = &job->entry->scale;
    struct scales least = {0};
    for (struct job_entry *entry = job->entry; (entry = cohort_behind(entry));) {
        if (scales_cover(&least, &entry->scale))
            continue;
        if (!entry->awake && scale_is_within(own, &entry->scale))
            cluster->wake(cluster, entry, job);
        if (scale_is_within(&entry->scale, own))
            break;
        scales_add(&least, &entry->scale);
    }
    VEC_FREE(&least);
}

struct live_job *cohort_rouse(struct cluster *cluster, const struct live_job *job)
{
    struct job_entry *next = cohort_behind(job->entry);
    if (next && !next->awake)
        cluster->wake(cluster, next, job);
    if (next && next->cohort->is_varied && next->stamp.eligible)
        rouse_uncovered(cluster, job);
    return next ? next->awake : NULL;
}

/* A job that only waits is charged for nothing but intake, and no such limit is soft. */
void cohort_charge(const struct live_job *leader, int64_t sign)
{
    for (size_t i = 0; leader->followers && i < leader->charges.count; i++)
        leader->budget->intake.items[i]->level.used +=
            sign * leader->followers * leader->charges.items[i];
}

struct rank cohort_rank(const struct cluster *cluster, const struct live_job *member,
                        const struct stamp *stamp, int64_t now)
{
    struct live_job other = *member;
    int64_t until;
    stamp_apply(stamp, &other.job);
    struct rank rank = policy_rank(cluster, &other, now, &until);
    rank.urgency = member->rank.urgency;
    rank.reservation = member->rank.reservation;
    return rank;
}

/* The first member that does not go before `rank`; NULL if all do. */
static const struct job_entry *first_not_ahead(const struct cluster *cluster,
                                               const struct live_job *job, const struct rank *rank,
                                               int64_t now)
{
    const struct job_entry *found = NULL;
    for (const struct tree_link *link = job->entry->cohort->members.root; link;) {
        struct rank own = cohort_rank(cluster, job, &entry_at(link)->stamp, now);
        bool is_ahead = rank_compare(&own, rank) < 0;
        found = is_ahead ? found : entry_at(link);
        link = link->child[is_ahead];
    }
    return found;
}

int64_t cohort_count_ahead(const struct cluster *cluster, const struct live_job *job,
                           const struct rank *rank, int64_t now)
{
    const struct job_entry *next = cohort_behind(job->entry);
    if (!next || next->awake)
        return 0;
    const struct job_entry *end = first_not_ahead(cluster, job, rank, now);
    const struct cohort *cohort = next->cohort;
    if (!end && job->followers + 1 == (int64_t)cohort->members.count)
        return job->followers;
    int64_t count = 0;
    for (; next && !next->awake && (!end || next->stamp.position < end->stamp.position); count++)
        next = cohort_behind(next);
    return count;
}

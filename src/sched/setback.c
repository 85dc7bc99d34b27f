#include "sched/setback.h"

static struct setback *find(const struct cluster *cluster, const struct live_job *job)
{
    VEC_EACH (setback, &cluster->planning->setbacks)
        if (setback->job == job->job.id && setback->modified == job->job.modified)
            return setback;
    return NULL;
}

bool setback_puts_off(struct cluster *cluster, const struct live_job *job, int64_t now)
{
    struct setback *setback = find(cluster, job);
    if (!setback || (!memo_stands(cluster, &setback->memo, now) && !planning_is_spent(cluster)))
        return false;
    setback->is_owed |= setback->memo.version != cluster->version;
    return true;
}

bool setback_note(struct cluster *cluster, const struct live_job *job, struct memo memo)
{
    struct setback *old = find(cluster, job);
    if (old || memo.life)
        *(old ? old : VEC_ADD(&cluster->planning->setbacks)) =
            (struct setback){job->job.id, job->job.modified, memo};
    return !old && memo.life;
}

int64_t setbacks_next_due(const struct cluster *cluster, int64_t now)
{
    int64_t next = INT64_MAX;
    VEC_EACH (setback, &cluster->planning->setbacks) {
        const struct memo *memo = &setback->memo;
        int64_t due = memo_is_young(memo, now) ? memo->made + memo->life : now;
        next = setback->is_owed ? MIN_OF(next, due) : next;
    }
    return next;
}

void setbacks_review(struct cluster *cluster, int64_t now)
{
    struct planning *planning = cluster->planning;
    for (size_t i = planning->setbacks.count; i-- > 0;) {
        struct setback *setback = &planning->setbacks.items[i];
        if (memo_is_young(&setback->memo, now))
            continue;
        if (setback->is_owed)
            cluster->is_stuck = setback->is_owed = false;
        else if (now > setback->memo.made + 2 * LONGEST_MEMO || now < setback->memo.made)
            VEC_REMOVE(&planning->setbacks, i);
    }
}

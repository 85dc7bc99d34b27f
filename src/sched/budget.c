#include "sched/budget.h"

const struct budget *budget_for(const struct cluster *cluster, const struct job *job,
                                const struct live_queue *queue)
{
    return NULL;
}

void budget_charge(struct cluster *cluster, struct live_job *job)
{
}

void budget_refund(struct cluster *cluster, struct live_job *job)
{
}

int64_t limit_need(const struct limit *limit, const struct ask *ask)
{
    return 0;
}

int64_t limit_held(const struct limit *limit, const struct live_job *job)
{
    return 0;
}

bool limit_is_released(const struct cluster *cluster, const struct limit *limit,
                       const struct strings *released)
{
    return false;
}

struct limit *budget_blocker(const struct budget *budget, const struct ask *ask)
{
    if (!budget)
        return NULL;
    VEC_EACH (limit, budget)
        if (!(*limit)->soft && limit_need(*limit, ask) > level_room(&(*limit)->level, ask->end))
            return *limit;
    return NULL;
}

struct limit *budget_resume_blocker(const struct live_job *job)
{
    return NULL;
}

char *limit_describe(const struct cluster *cluster, const struct limit *limit,
                     const struct ask *ask, struct buf *text)
{
    return NULL;
}

#include "sched/accounts.h"

const struct grade *accounts_grade(const struct cluster *cluster, const struct job *job)
{
    static const struct grade normal = {.preempt_grace = UNSET, .preempt_exempt_time = UNSET};
    return &normal;
}

bool grade_preempts(const struct grade *urgent, const struct grade *victim)
{
    return false;
}

int64_t accounts_distance(const struct cluster *cluster, const struct live_job *urgent,
                          const struct live_job *victim)
{
    return 0;
}

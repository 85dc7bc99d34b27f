#include "sched/soft.h"

#include <stdlib.h>

#include "sched/budget.h"

static bool is_over(const struct limit *limit)
{
    return limit->soft && level_room(&limit->level, 0) < 0;
}

static bool has_any_over(const struct budget *budget)
{
    for (size_t i = 0; budget && i < budget->count; i++)
        if (is_over(budget->items[i]))
            return true;
    return false;
}

static int compare_youth(const void *left, const void *right)
{
    const struct job *a = &(*(struct live_job *const *)left)->job;
    const struct job *b = &(*(struct live_job *const *)right)->job;
    return a->run.started != b->run.started ? compare_ints(b->run.started, a->run.started)
                                            : compare_ints(b->id, a->id);
}

/* A suspended run has left the count, and stays marked only while the rest are over. */
static void mark(struct live_job *job)
{
    VEC_EACH (limit, job->budget) {
        if (!is_over(*limit))
            continue;
        job->traits |= (unsigned char)(*limit)->soft;
        if (!job_is_suspended(&job->job))
            (*limit)->level.relief += limit_held(*limit, job);
        if (is_over(*limit))
            job->traits_after |= (unsigned char)(*limit)->soft;
    }
}

void soft_mark(struct cluster *cluster)
{
    struct live_jobs over = {0};
    uint64_t visit = ++cluster->scenes;
    VEC_EACH (node, &cluster->nodes) {
        VEC_EACH (lodger, &(*node)->lodgers) {
            struct live_job *job = lodger->job;
            if (!lodger->exposure.cpus || job->hunted == visit)
                continue;
            job->hunted = visit;
            job->traits = job->traits_after = 0;
            if (has_any_over(job->budget))
                *VEC_ADD(&over) = job;
        }
    }
    if (over.items)
        qsort(over.items, over.count, sizeof(struct live_job *), compare_youth);
    VEC_EACH (job, &over)
        mark(*job);
    VEC_EACH (job, &over)
        VEC_EACH (limit, (*job)->budget)
            (*limit)->level.relief = 0;
    VEC_FREE(&over);
}

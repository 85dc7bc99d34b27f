/* Checks each limit's counter against the jobs' own records. */
#pragma once

#include "core/jobs.h"
#include "sched/account_tree.h"
#include "sched/budget.h"

static inline bool recount_includes(const struct budget *budget, const struct limit *limit)
{
    for (size_t i = 0; budget && i < budget->count; i++)
        if (budget->items[i] == limit)
            return true;
    for (size_t i = 0; budget && i < budget->intake.count; i++)
        if (budget->intake.items[i] == limit)
            return true;
    return false;
}

/* Of jobs or CPUs, used or kept. */
static inline int64_t recount_job(const struct live_job *live, const struct limit *limit)
{
    const struct job *job = &live->job;
    bool of_jobs = limit->resource == COUNTED_JOBS;
    int64_t each = of_jobs ? 1 : job_amount(job, "ncpus");
    if (job->state == JOB_PENDING && live->has_claim && !of_jobs) {
        each = 0;
        VEC_EACH (part, &job->claim.parts)
            each += spans_size(&part->slots);
    }
    if (limit->counting == COUNTING_WAITING && job->state != JOB_PENDING)
        return 0;
    if (limit->counting != COUNTING_STARTED)
        return each * (job_is_array(job) ? spans_size(&job->array.waiting) : 1);
    if (job->state == JOB_ENDING && job->run.yielding.obeyed == METHOD_SUSPEND)
        return 0;
    return job->state != JOB_PENDING || live->has_claim ? each : 0;
}

static inline bool recount_agrees(const struct core *core, const struct limit *limit)
{
    int64_t total = 0;
    if (limit->timing != TIMING_NONE || limit->per_job ||
        (limit->resource != COUNTED_JOBS && limit->resource != RESOURCE_CPUS))
        return true;
    EACH_JOB (job, core)
        total += recount_includes(job->budget, limit)
                     ? recount_job(job, limit) * (1 + job->followers)
                     : 0;
    return total == limit->level.used + limit->level.kept && limit->level.relief == 0;
}

static inline void recount_gather(struct limit *const *limits, size_t count, struct limits *all)
{
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < all->count && all->items[at] != limits[i])
            at++;
        if (at == all->count)
            *VEC_ADD(all) = limits[i];
    }
}

/* The first limit on jobs or CPUs whose counter is wrong; NULL if there is none. */
static inline const struct limit *recount_limits(const struct core *core)
{
    const struct limit *wrong = NULL;
    struct limits all = {0};
    EACH_JOB (job, core) {
        if (!job->budget)
            continue;
        recount_gather(job->budget->items, job->budget->count, &all);
        recount_gather(job->budget->intake.items, job->budget->intake.count, &all);
    }
    for (size_t i = 0; !wrong && i < all.count; i++)
        wrong = recount_agrees(core, all.items[i]) ? NULL : all.items[i];
    VEC_FREE(&all);
    return wrong;
}

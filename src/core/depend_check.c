/* Checking the dependencies that a request gives a job. */

#include <inttypes.h>

#include "core/access.h"
#include "core/array.h"
#include "core/depend.h"
#include "core/jobs.h"

/* The jobs that one waits for, near or far. An array's id stands for its waiting tasks. */
struct search {
    const struct core *core;
    struct ints found;
    struct spans seen;
};

static bool is_ahead_of(const struct job *job, int64_t id)
{
    VEC_EACH (dependency, &job->depend.list)
        if (dependency_is_before(dependency->kind) && dependency->job == id)
            return true;
    return id == job->id;
}

static void reach(struct search *search, int64_t id)
{
    if (!spans_contain(&search->seen, id)) {
        spans_add(&search->seen, id);
        *VEC_ADD(&search->found) = id;
    }
}

static void reach_job(struct search *search, const struct live_job *other, int64_t index)
{
    const struct live_job *task = index == UNSET ? NULL : array_task(other, index);
    if (task)
        reach(search, task->job.id);
    else if (index == UNSET || spans_contain(&other->job.array.waiting, index))
        reach(search, other->job.id);
    if (index == UNSET)
        EACH_TASK (each, other)
            reach(search, each->job.id);
}

static void reach_namesakes(struct search *search, const struct job *job)
{
    const struct job_entry *other =
        index_last_named(&search->core->index, job->owner.uid, index_name_hash(job->name));
    for (; other; other = index_namesake_before(other))
        if (depend_counts_namesake(job, other))
            reach_job(search, job_find(search->core, other->stamp.id), UNSET);
}

static void visit(struct search *search, const struct job *job)
{
    VEC_EACH (dependency, &job->depend.list) {
        const struct live_job *other = job_find(search->core, dependency->job);
        if (!dependency_blocks(dependency->kind) || dependency->status != DEPEND_UNMET)
            continue;
        if (dependency->kind == DEPEND_SINGLETON)
            reach_namesakes(search, job);
        else if (other)
            reach_job(search, other, dependency->task);
    }
}

/* Nothing waits for a new job, unless it asks to go before something. */
static bool check_cycles(const struct core *core, const struct job *job, struct error *err)
{
    struct search search = {core};
    bool awaited = job->id != 0;
    bool ok = true;
    VEC_EACH (dependency, &job->depend.list)
        awaited = awaited || dependency_is_before(dependency->kind);
    if (awaited)
        visit(&search, job);
    for (size_t i = 0; ok && i < search.found.count; i++) {
        const struct job *other = &job_find(core, search.found.items[i])->job;
        if (is_ahead_of(job, other->id))
            ok = FAIL(err, ERR_BAD_DEPENDENCY,
                      "that would make job %" PRId64 " wait for itself: drop one dependency",
                      other->id);
        else
            visit(&search, other);
    }
    VEC_FREE(&search.found);
    VEC_FREE(&search.seen);
    return ok;
}

static const char *fault_in(const struct call *call, const struct job *job,
                            const struct dependency *dependency)
{
    const struct job *other = call_find_job(call, dependency->job);
    int64_t mentions = 0;
    if (!other || !access_may_see(call, other))
        return "does not exist, or has left history: name a job that does";
    if (dependency->task != UNSET &&
        !(job_is_array(other) && spans_contain(&other->array.all, dependency->task)))
        return "has no such task: name one of its indices";
    if (dependency_blocks(dependency->kind))
        return NULL;
    if (access_to_job(call->role, call->caller, other) == ROLE_NONE)
        return "is not yours to hold back";
    if (other->state != JOB_PENDING || other->run.started)
        return "has already started";
    if (dependency->kind == DEPEND_RUN_ONE)
        return job_is_array(job) || job_is_array(other) ? "cannot be one of several: arrays cannot"
                                                        : NULL;
    VEC_EACH (each, &job->depend.list)
        mentions += dependency_is_before(each->kind) && each->job == other->id;
    return mentions > other->depend.awaited ? "expects no more jobs before it: submit it with on:N"
                                            : NULL;
}

bool depend_check(const struct call *call, const struct job *job, struct error *err)
{
    size_t by_task = 0;
    if (job->depend.list.count > MOST_DEPENDENCIES)
        return FAIL(err, ERR_TOO_LARGE,
                    "a job may have %d dependencies: wait for a whole array, or go in stages",
                    MOST_DEPENDENCIES);
    VEC_EACH (dependency, &job->depend.list) {
        const char *fault =
            dependency->kind == DEPEND_SINGLETON ? NULL : fault_in(call, job, dependency);
        if (fault)
            return FAIL(err, ERR_BAD_DEPENDENCY, "job %" PRId64 " %s", dependency->job, fault);
        by_task += dependency->kind == DEPEND_AFTER_CORR && job_is_array(job);
    }
    if (by_task > 1 || (by_task && job->depend.any && job->depend.list.count > 1))
        return FAIL(err, ERR_BAD_DEPENDENCY,
                    "an array can follow only one other task by task, and not as an alternative");
    return check_cycles(call->core, job, err);
}

#include "core/targets.h"

#include <inttypes.h>

#include "base/ranges.h"
#include "base/ranges_item.h"
#include "core/access.h"
#include "core/array.h"
#include "core/jobs.h"

/* The ids of the tasks to act on, since acting on one may take it out of the array. */
static bool gather_tasks(struct core *core, struct live_job *array, const struct ints *indices,
                         bool split, struct ints *ids, struct error *err)
{
    int64_t waiting = 0;
    if (!indices) {
        EACH_TASK (task, array)
            *VEC_ADD(ids) = task->job.id;
        return true;
    }
    VEC_EACH (index, indices)
        waiting += spans_contain(&array->job.array.waiting, *index);
    if (split && waiting > MOST_SPLIT)
        return FAIL(err, ERR_TOO_LARGE, "name %d waiting tasks at most, or the whole array",
                    MOST_SPLIT);
    if (waiting)
        error_set(err, ERR_JOB_STATE, "", "the task has not started");
    VEC_EACH (index, indices) {
        struct live_job *task = array_task(array, *index);
        if (split && spans_contain(&array->job.array.waiting, *index))
            job_changed(core, task = array_split(core, array, *index));
        if (task)
            *VEC_ADD(ids) = task->job.id;
    }
    return true;
}

/* It succeeds if it does for any task. */
static bool act_on_array(struct call *call, const struct handler *handler, struct live_job *array,
                         const struct ints *indices, struct error *err)
{
    struct ints ids = {0};
    int64_t id = array->job.id;
    bool done = !indices && handler->rule == ARRAY_SPLIT;
    if (!indices && handler->rule == ARRAY_NAMED_TASKS)
        return FAIL(err, ERR_IS_ARRAY, "job %" PRId64 " is an array: name one of its tasks", id);
    if (done && !handler->unfinished(call, array, err))
        return false;
    error_set(err, indices ? ERR_JOB_FINISHED : ERR_JOB_STATE, "", "%s",
              indices ? "the task has finished" : "none of its tasks has started");
    if (!gather_tasks(call->core, array, indices, handler->rule != ARRAY_SKIP, &ids, err))
        return false;
    if (handler->other_tasks)
        done = handler->other_tasks(call, array, indices);
    VEC_EACH (task_id, &ids) {
        struct live_job *task = job_find(call->core, *task_id);
        if (task && task->job.state != JOB_FINISHED)
            done = handler->unfinished(call, task, err) || done;
    }
    VEC_FREE(&ids);
    array = job_find(call->core, id);
    if (!indices && call->request->purge && array && array->job.state == JOB_FINISHED)
        return handler->finished(call, &array->job, err);
    return done;
}

static bool act_on_tasks(struct call *call, const struct handler *handler, const struct job *job,
                         const char *tasks, struct error *err)
{
    struct ints indices = {0};
    bool known = false;
    bool ok = ranges_parse(tasks, MOST_CHUNKS, &indices, err);
    VEC_EACH (index, &indices)
        known = known || (job_is_array(job) && spans_contain(&job->array.all, *index));
    if (ok && !known)
        ok = FAIL(err, ERR_UNKNOWN_JOB, "job %" PRId64 " has no such task", job->id);
    else if (ok && job->state == JOB_FINISHED)
        ok = refuse_finished(call, job, err);
    else if (ok)
        ok = act_on_array(call, handler, job_find(call->core, job->id), &indices, err);
    VEC_FREE(&indices);
    return ok;
}

bool call_may_change(const struct call *call, const struct job *job, struct error *err)
{
    if (!job || !access_may_see(call, job))
        return FAIL(err, ERR_UNKNOWN_JOB, "there is no such job");
    return access_to_job(call->role, call->caller, job) != ROLE_NONE ||
           access_coordinates(call, job) ||
           FAIL(err, ERR_DENIED,
                "job %" PRId64 " is %s's: only its owner, an operator or a manager may change it",
                job->id, job->owner.user);
}

/* Naming a whole array names each of its tasks that has become a job. */
static int64_t count_implied(const struct call *call, const struct job_ref *target)
{
    const struct job_entry *entry = index_find(&call->core->index, target->id);
    return !target->tasks && entry && entry->awake ? (int64_t)entry->awake->tasks.count : 0;
}

/* The tasks of the arrays that the request names and may change, each array once. */
static int64_t count_real_tasks(const struct call *call)
{
    struct ints ids = {0};
    struct error ignored;
    int64_t count = 0;
    VEC_EACH (target, &call->request->targets)
        if (target->tasks || count_implied(call, target))
            *VEC_ADD(&ids) = target->id;
    ranges_normalise(&ids);
    VEC_EACH (id, &ids) {
        const struct job *job = call_find_job(call, *id);
        if (call_may_change(call, job, &ignored))
            count += spans_size(&job->array.all);
    }
    VEC_FREE(&ids);
    return count;
}

bool targets_check_indices(const struct call *call, struct error *err)
{
    int64_t left = MOST_ARRAY_INDICES + count_real_tasks(call);
    struct range range;
    VEC_EACH (target, &call->request->targets) {
        left -= count_implied(call, target);
        for (const char *c = target->tasks; c && left >= 0 && ranges_item_scan(&c, &range);
             c += *c == ',')
            left = left - 1 - ranges_item_steps(&range);
        if (left < 0)
            return FAIL(err, ERR_TOO_LARGE,
                        "the lists have over %d more indices than their arrays have tasks: name "
                        "each task once, or the whole array once",
                        MOST_ARRAY_INDICES);
    }
    return true;
}

bool target_act(struct call *call, const struct handler *handler, const struct job_ref *target,
                struct error *err)
{
    const struct job *job = call_find_job(call, target->id);
    if (!call_may_change(call, job, err))
        return false;
    if (target->tasks)
        return act_on_tasks(call, handler, job, target->tasks, err);
    if (job->state == JOB_FINISHED)
        return handler->finished(call, job, err);
    if (job_is_array(job))
        return act_on_array(call, handler, job_find(call->core, job->id), NULL, err);
    return handler->unfinished(call, job_find(call->core, job->id), err);
}

/* REQUEST_REQUEUE. The job keeps its id and its place in line, and may start again at once. */

#include "core/admit.h"
#include "core/array.h"
#include "core/jobs.h"
#include "core/run.h"

static bool check(const struct call *call, const struct job *job, struct error *err)
{
    if (!job->rerunnable && !(call->request->force && call->role >= ROLE_OPERATOR))
        return FAIL(err, ERR_NOT_RERUNNABLE,
                    "the job was submitted as not rerunnable: alter that first, or submit it anew");
    return holds_permitted(call->request->holds, call->role, err);
}

bool on_requeue(struct call *call, struct live_job *job, struct error *err)
{
    struct run *run = &job->job.run;
    if (job->job.state == JOB_PENDING)
        return FAIL(err, ERR_JOB_STATE, "the job is already waiting to run");
    /* Or a job that requeues itself on TERM could never be cancelled. */
    if (run->outcome == OUTCOME_CANCELLED)
        return FAIL(err, ERR_JOB_STATE, "the job is being cancelled");
    if (!check(call, &job->job, err))
        return false;
    holds_add(call, &job->job, call->request->holds);
    run->requeue = true;
    if (job->job.state == JOB_RUNNING)
        run_stop(call->core, job, OUTCOME_REQUEUED, call->caller);
    job_changed(call->core, job);
    if (call->request->force)
        run_abandon(call->core, job);
    return true;
}

/* Too many to hold one by one are held with their array. */
static void hold_tasks(struct call *call, struct live_job *array, const struct ints *indices)
{
    if (indices->count > MOST_SPLIT) {
        holds_add(call, &array->job, call->request->holds);
        job_changed(call->core, array);
        return;
    }
    VEC_EACH (index, indices) {
        struct live_job *task = array_split(call->core, array, *index);
        holds_add(call, &task->job, call->request->holds);
        job_changed(call->core, task);
    }
}

bool on_requeue_tasks(struct call *call, struct live_job *array, const struct ints *indices)
{
    struct error refused;
    if (!check(call, &array->job, &refused) || array->job.run.stopped_by.user ||
        (indices && !call->request->revive))
        return false;
    struct ints ended = array_ended_among(array, indices);
    bool any = array_repeat_ended(call->core, array, &ended) > 0;
    if (call->request->holds)
        hold_tasks(call, array, &ended);
    VEC_FREE(&ended);
    return any;
}

static bool check_revival(const struct core *core, const struct job *job, struct error *err)
{
    const struct live_job *array = job->array.id ? job_find(core, job->array.id) : NULL;
    if (array && (array_task(array, job->array.index) ||
                  spans_contain(&array->job.array.waiting, job->array.index)))
        return FAIL(err, ERR_JOB_STATE, "that task of its array has been queued again already");
    return true;
}

/* Brings a finished job back into memory, still finished, if its queue will have it. */
static struct live_job *recover(struct call *call, const struct job *job, struct error *err)
{
    struct core *core = call->core;
    struct job copy;
    object_copy(&job_schema, &copy, job);
    if (!admit_again(call, &copy, err)) {
        object_free(&job_schema, &copy);
        return NULL;
    }
    /* What it waited for is past, and may have left memory. */
    object_free(&dependencies_schema, &copy.depend);
    struct live_job *live = job_find(core, job->id);
    if (!live)
        return job_add(core, &copy);
    object_free(&job_schema, &live->job);
    live->job = copy;
    return live;
}

/* The array's cap, outcome and dependents must count the task again. */
static void rejoin_array(struct call *call, struct live_job *task)
{
    struct error refused;
    const struct job *record = call_find_job(call, task->job.array.id);
    struct live_job *array =
        record && record->state == JOB_FINISHED ? recover(call, record, &refused) : NULL;
    if (array)
        array_reopen(call->core, array);
    array_link(call->core, task);
    if (!task->array)
        return;
    spans_remove(&task->array->job.array.failed, task->job.array.index);
    if (task->array->job.array.failed.count == 0)
        task->array->job.run.exit_code = 0;
    job_changed(call->core, task->array);
}

bool on_requeue_finished(struct call *call, const struct job *job, struct error *err)
{
    if (!call->request->revive)
        return refuse_finished(call, job, err);
    bool allowed = check(call, job, err) && check_revival(call->core, job, err);
    struct live_job *live = allowed ? recover(call, job, err) : NULL;
    if (!live)
        return false;
    live->job.holds &= ~(unsigned)HOLD_USER;
    /* It may have ended while hooks had it waiting, and they have since answered. */
    object_free(&job_hooks_schema, &live->job.hooks);
    holds_add(call, &live->job, call->request->holds);
    if (live->job.array.id)
        rejoin_array(call, live);
    run_requeue(call->core, live);
    if (job_is_array(&live->job))
        array_repeat_ended(call->core, live, NULL);
    return true;
}

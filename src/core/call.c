#include "core/call.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/ranges.h"
#include "core/access.h"
#include "core/array.h"
#include "core/jobs.h"
#include "core/receipts.h"
#include "model/value.h"

/* Each waiting task that is held or altered alone becomes a job, so there is a bound. */
enum { MOST_SPLIT = 10000 };

/* What a request does with the part of an array that has not become jobs. */
enum array_rule {
    ARRAY_SKIP,
    ARRAY_SPLIT,       /* a named task becomes a job; for a whole array, it acts on the record */
    ARRAY_NAMED_TASKS, /* the same, but a whole array is refused */
};

static const struct handler {
    bool (*whole)(struct call *, struct error *);
    bool (*unfinished)(struct call *, struct live_job *, struct error *);
    bool (*finished)(struct call *, const struct job *, struct error *);
    enum array_rule rule;
    bool (*other_tasks)(struct call *, struct live_job *, const struct ints *);
} handlers[] = {
    [REQUEST_SUBMIT] = {on_submit},
    [REQUEST_CANCEL] = {NULL, on_cancel, on_cancel_finished, ARRAY_SKIP, on_cancel_tasks},
    [REQUEST_HOLD] = {NULL, on_hold, refuse_finished, ARRAY_SPLIT},
    [REQUEST_RELEASE] = {NULL, on_release, refuse_finished, ARRAY_SPLIT},
    [REQUEST_ALTER] = {NULL, on_alter, refuse_finished, ARRAY_SPLIT},
    [REQUEST_SIGNAL] = {NULL, on_signal, refuse_finished},
    [REQUEST_REQUEUE] = {NULL, on_requeue, on_requeue_finished, ARRAY_SKIP, on_requeue_tasks},
    [REQUEST_WAIT] = {on_wait},
    [REQUEST_READ_FILES] = {on_read_files},
    [REQUEST_LIST_JOBS] = {on_list_jobs},
    [REQUEST_LIST_CLUSTER] = {on_list_cluster},
    [REQUEST_CONFIGURE] = {on_configure},
    [REQUEST_CLOSE] = {on_close},
    [REQUEST_TRY] = {on_try},
    [REQUEST_WHY] = {on_why},
    [REQUEST_SWAP] = {on_swap},
    [REQUEST_RUN] = {NULL, on_run, refuse_finished, ARRAY_NAMED_TASKS},
};

static int compare_id(const void *id, const void *job)
{
    return compare_ints(*(const int64_t *)id, ((const struct job *)job)->id);
}

const struct job *call_find_job(const struct call *call, int64_t id)
{
    const struct live_job *live = job_find(call->core, id);
    const struct jobs *history = &call->event->history->jobs;
    if (live || history->count == 0)
        return live ? &live->job : NULL;
    return bsearch(&id, history->items, history->count, sizeof(struct job), compare_id);
}

bool refuse_finished(struct call *call, const struct job *job, struct error *err)
{
    return FAIL(err, ERR_JOB_FINISHED, "job %" PRId64 " has finished", job->id);
}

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
    if (!job)
        return FAIL(err, ERR_UNKNOWN_JOB, "there is no such job");
    return access_to_job(call->role, call->caller, job) != ROLE_NONE ||
           FAIL(err, ERR_DENIED,
                "job %" PRId64 " is %s's: only its owner, an operator or a manager may change it",
                job->id, job->owner.user);
}

static bool act_on(struct call *call, const struct handler *handler, const struct job_ref *target,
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

static bool dispatch(struct call *call, struct error *err)
{
    const struct request *request = call->request;
    if (request->kind == REQUEST_NONE || request->kind >= COUNT_OF(handlers))
        return FAIL(err, ERR_UNSUPPORTED, "the server does not know this request: upgrade it");
    if (!object_check(&request_schema, request, err))
        return false;
    const struct handler *handler = &handlers[request->kind];
    if (handler->whole)
        return handler->whole(call, err);
    for (size_t i = 0; i < request->targets.count; i++) {
        struct failure failure = {.target = (int64_t)i};
        if (!act_on(call, handler, &request->targets.items[i], &failure.error))
            *VEC_ADD(&call->reply.failures) = failure;
    }
    return true;
}

/* A request that changed nothing can simply be judged again. */
static void answer(struct call *call)
{
    const struct request *request = call->request;
    struct reply *reply = &call->reply;
    const char *key = request_is_change(request->kind) ? request->key : NULL;
    const struct receipt *receipt = key ? receipt_find(call->core, call->caller->uid, key) : NULL;
    struct error err;
    if (receipt) {
        reply->job_id = receipt->job_id;
        VEC_EACH (failure, &receipt->failures)
            *VEC_ADD(&reply->failures) = *failure;
    } else if (!dispatch(call, &err)) {
        reply->error = err;
    } else if (key && (!reply->failures.count || reply->failures.count < request->targets.count)) {
        receipt_issue(call->core, call->caller->uid, key, reply);
    }
}

void on_request(struct core *core, const struct event *event)
{
    struct call call = {core, event, event->request, event->caller,
                        access_role(core, event->caller)};
    struct reply *reply = &call.reply;
    object_init(&reply_schema, reply);
    reply->role = call.role;
    answer(&call);
    if (!call.deferred)
        core_reply(core, event->link, reply, call.files_of);
    VEC_EACH (job, &reply->jobs)
        free(job->reason_text);
    VEC_FREE(&reply->jobs);
    object_free(&reply_schema, reply);
    VEC_EACH (job, &call.copies)
        object_free(&job_schema, job);
    VEC_FREE(&call.copies);
}

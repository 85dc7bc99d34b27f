#include "sched/explain.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/value.h"
#include "sched/budget.h"
#include "sched/explain_shortage.h"
#include "sched/limits.h"
#include "sched/line.h"
#include "sched/plan.h"
#include "sched/reserved_explain.h"

static enum reason say(enum reason reason, const char *words, struct buf *text)
{
    if (text)
        buf_add_text(text, words);
    return reason;
}

static enum reason judge_in(const struct cluster *cluster, const struct shape *shape,
                            const struct live_queue *queue, struct buf *text)
{
    struct trial trial = {cluster, shape, queue, VIEW_WHOLE};
    if (explain_short_pool(&trial, text))
        return REASON_TOO_LARGE;
    if (!place_would_fit(&trial)) {
        trial.past_limits = true;
        if (place_would_fit(&trial))
            return say(
                REASON_SIZE_LIMIT,
                "The nodes that it would be given come to more than its queue's resources_max",
                text);
        return explain_misfit(&trial, text) ? REASON_TOO_FEW_NODES : REASON_TOO_LARGE;
    }
    trial.view = VIEW_EMPTY;
    bool nodes_are_up = place_would_fit(&trial);
    trial.view = VIEW_CALENDAR;
    trial.end = FOREVER; /* so what is kept for suspended jobs is not free */
    trial.past_limits = shape->budgets.count;
    enum reason reserved = nodes_are_up ? reserved_explain(&trial, text) : REASON_NONE;
    if (reserved)
        return reserved;
    trial.only_open_reservations = true;
    if (nodes_are_up && explain_short_pool(&trial, text))
        return REASON_POOL;
    if (place_would_fit(&trial))
        return say(REASON_PRIORITY, "It would delay a job ahead of it", text);
    explain_misfit(&trial, text);
    return nodes_are_up ? REASON_RESOURCES : REASON_NODES_UNAVAILABLE;
}

static bool is_hopeless(enum reason reason)
{
    return reason == REASON_TOO_LARGE || reason == REASON_TOO_FEW_NODES;
}

/* Of several queues, the first in which it has a chance. */
static enum reason judge(const struct cluster *cluster, struct shape *shape, struct buf *text)
{
    /* The walltime that would run before a reservation shrinks by the second. */
    bool is_stale = shape->reason >= REASON_RESERVED && shape->reason <= REASON_MAINTENANCE &&
                    shape->explained_at != cluster->reservations->now;
    if (shape->explained != cluster->version || is_stale) {
        shape->explained_at = cluster->reservations->now;
        shape->explained = cluster->version;
        shape->reason = REASON_TOO_LARGE;
        for (size_t i = 0; i < shape->queues.count && is_hopeless(shape->reason); i++) {
            buf_clear(&shape->reason_text);
            shape->reason = judge_in(cluster, shape, shape->queues.items[i], &shape->reason_text);
        }
    }
    return say(shape->reason, buf_text(&shape->reason_text), text);
}

enum reason explain_room(const struct cluster *cluster, const struct live_job *job,
                         struct buf *text)
{
    if (job->shape)
        return judge(cluster, job->shape, text);
    struct shape key = line_key(cluster, job, true);
    struct shape *shape = shape_new(cluster, &key);
    enum reason reason = shape ? judge(cluster, shape, text) : REASON_TOO_LARGE;
    shape_free(shape);
    shape_free_key(&key);
    return reason;
}

static enum reason wait_for_dependencies(const struct dependencies *depend, struct buf *text)
{
    enum dependency_status status = dependencies_status(depend);
    if (status == DEPEND_MET)
        return REASON_NONE;
    say(REASON_NONE, status == DEPEND_FAILED ? "Its dependency can never be met:" : "Waiting for",
        text);
    VEC_EACH (dependency, &depend->list) {
        if (!text || dependency->status != status || !dependency_blocks(dependency->kind))
            continue;
        buf_add_char(text, ' ');
        attr_format(schema_find(&dependency_schema, "kind"), dependency, text);
        if (dependency->job)
            buf_printf(text, ":%" PRId64, dependency->job);
        if (dependency->task != UNSET)
            buf_printf(text, "[%" PRId64 "]", dependency->task);
    }
    if (text && depend->awaited && status == DEPEND_UNMET)
        buf_printf(text, " %" PRId64 " more to be submitted before it", depend->awaited);
    return status == DEPEND_FAILED ? REASON_DEPENDENCY_FAILED : REASON_DEPENDENCY;
}

static enum reason wait_for_tasks(const struct dependencies *depend, struct buf *text)
{
    const char *before = "Waiting for the matching tasks of";
    VEC_EACH (dependency, &depend->list) {
        if (!text || dependency->kind != DEPEND_AFTER_CORR || dependency->status != DEPEND_UNMET)
            continue;
        buf_printf(text, "%s array %" PRId64, before, dependency->job);
        before = " and";
    }
    return REASON_DEPENDENCY;
}

static enum reason wait_for_array(const struct live_job *job, struct buf *text)
{
    const struct live_job *array = job->array ? job->array : job;
    if (job_is_array(&job->job) && job->job.array.waiting.count == 0)
        return say(REASON_ARRAY, "All of its tasks have left the array's queue", text);
    if (job_is_array(&job->job) && job->job.array.released.count == 0 &&
        job_waits_by_task(&job->job))
        return wait_for_tasks(&job->job.depend, text);
    if (job_is_array(&array->job) && array->job.array_limit &&
        array->started_tasks >= array->job.array_limit)
        return say(REASON_ARRAY, "Its array is at its limit of running tasks", text);
    return REASON_NONE;
}

static enum reason wait_for_queue(const struct cluster *cluster, const struct live_job *job,
                                  struct buf *text)
{
    struct error why;
    VEC_EACH (name, &job->job.queues) {
        const struct live_queue *queue = cluster_queue(cluster, *name);
        if (queue && limits_let_start(cluster, &queue->queue, &job->job, &why) == REASON_NONE)
            return REASON_NONE;
    }
    enum reason reason = job->job.intrudes
                             ? REASON_NONE
                             : limits_let_start(cluster, &job->queue->queue, &job->job, &why);
    return reason ? say(reason, why.text, text) : REASON_NONE;
}

enum reason explain_not_ready(const struct cluster *cluster, const struct live_job *job,
                              int64_t now, struct buf *text)
{
    if (job->job.holds)
        return say(REASON_HELD, "Job is held", text);
    enum reason reason = wait_for_dependencies(&job->job.depend, text);
    if (!reason && job->job.begin > now)
        reason = say(REASON_BEGIN_TIME, "Job is waiting for its start time", text);
    if (!reason && job->job.hooks.screening)
        reason = say(REASON_HOOK, "Job is waiting for its postqueuejob hooks", text);
    if (!reason && job->job.hooks.next_try > now)
        reason = say(REASON_HOOK, text_or(job->job.hooks.refusal, "A hook refused it"), text);
    if (!reason)
        reason = reserved_explain_own(job->reservation, text);
    if (!reason)
        reason = wait_for_queue(cluster, job, text);
    if (!reason && job->job.claim.parts.count)
        return say(REASON_PREEMPTING, "Waiting for other jobs to make room for it", text);
    return reason ? reason : wait_for_array(job, text);
}

char *explain_limit(const struct cluster *cluster, const struct live_job *job, int64_t now,
                    struct buf *text)
{
    struct error cap;
    if (!job->shape &&
        limits_let_start(cluster, &job->queue->queue, &job->job, &cap) == REASON_LIMIT)
        return text_copy(cap.subject);
    const struct limit *limit = job->shape ? plan_blocker(cluster, job->shape, now) : NULL;
    if (!limit)
        return NULL;
    struct trial trial = plan_trial(cluster, job->shape, job->queue, now);
    struct ask ask = {plan_totals(cluster, job->shape), trial.duration, trial.end,
                      shape_budget(job->shape, job->shape->queues.items[0])};
    buf_clear(text);
    return limit_describe(cluster, limit, &ask, text);
}

enum reason explain(const struct cluster *cluster, const struct live_job *job, int64_t now,
                    struct buf *text)
{
    enum reason reason = job->shape ? REASON_NONE : explain_not_ready(cluster, job, now, text);
    if (reason)
        return reason;
    reason = explain_room(cluster, job, text);
    if (is_hopeless(reason))
        return reason;
    if (cluster->settings.scheduling && !cluster->settings.closing) {
        char *word = explain_limit(cluster, job, now, text);
        reason = word ? REASON_LIMIT : reason;
        free(word);
        return reason;
    }
    buf_clear(text);
    return say(REASON_SCHEDULING_OFF, "Scheduling is turned off", text);
}

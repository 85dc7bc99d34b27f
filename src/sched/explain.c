#include "sched/explain.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/value.h"
#include "sched/budget.h"
#include "sched/explain_shortage.h"
#include "sched/form.h"
#include "sched/limits.h"
#include "sched/line.h"
#include "sched/plan.h"
#include "sched/reserved_explain.h"

/* Listings may spend this many slices on reasons at once, and then so many each second. */
enum { EXPLAIN_BURST = 4, EXPLAIN_RATE = 2 };
enum { MOST_LENGTHS = 32 }; /* that a form keeps a reason for */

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

void explain_allow(const struct cluster *cluster)
{
    cluster->planning->must_explain = true;
}

/* Whether it is stale, and there is work to spare for it. */
static bool is_to_be_judged(const struct cluster *cluster, bool stands)
{
    struct planning *planning = cluster->planning;
    int64_t now = cluster->reservations->now;
    int64_t seconds = MIN_OF(llabs(now - planning->topped_up), LONGEST_MEMO);
    planning->may_explain = MIN_OF(planning->may_explain + seconds * EXPLAIN_RATE * planning->slice,
                                   EXPLAIN_BURST * planning->slice);
    planning->topped_up = now;
    return !stands && (planning->may_explain > 0 || planning->must_explain || !planning->slice);
}

static void settle(const struct cluster *cluster, struct verdict_of_room *verdict, int64_t began)
{
    verdict->memo = memo_make(cluster, began, cluster->reservations->now);
    if (!cluster->planning->must_explain)
        cluster->planning->may_explain -= cluster->planning->work - began;
}

/* Of several queues, the first in which it has a chance. */
static void judge_form(const struct cluster *cluster, struct form *form)
{
    struct verdict_of_room *verdict = &form->room;
    int64_t began = cluster->planning->work;
    if (!is_to_be_judged(cluster, memo_stands(cluster, &verdict->memo, cluster->reservations->now)))
        return;
    verdict->reason = REASON_TOO_LARGE;
    for (size_t i = 0; i < form->like->queues.count && is_hopeless(verdict->reason); i++) {
        buf_clear(&verdict->text);
        form->judged_in = form->like->queues.items[i];
        verdict->reason = judge_in(cluster, form->like, form->judged_in, &verdict->text);
    }
    settle(cluster, verdict, began);
}

static struct verdict_of_room *verdict_for_length(const struct shape *shape)
{
    struct form *form = shape->form;
    int64_t duration = shape->min_duration ? -shape->min_duration : shape->duration;
    VEC_EACH (kept, &form->reserved)
        if (kept->duration == duration && kept->limit == shape->limit)
            return kept;
    if (form->reserved.count == MOST_LENGTHS) {
        buf_free(&form->reserved.items[0].text);
        VEC_REMOVE(&form->reserved, 0);
    }
    struct verdict_of_room *verdict = VEC_ADD(&form->reserved);
    *verdict = (struct verdict_of_room){.duration = duration, .limit = shape->limit};
    return verdict;
}

static const struct verdict_of_room *judge_length(const struct cluster *cluster,
                                                  const struct shape *shape)
{
    struct verdict_of_room *verdict = verdict_for_length(shape);
    int64_t now = cluster->reservations->now;
    int64_t began = cluster->planning->work;
    /* The walltime that would run before a reservation shrinks by the second. */
    bool is_old =
        verdict->reason && verdict->memo.made != now && !memo_is_young(&verdict->memo, now);
    if (!is_to_be_judged(cluster, memo_stands(cluster, &verdict->memo, now) && !is_old))
        return verdict;
    struct trial trial = {cluster,       shape,          shape->form->judged_in,
                          VIEW_CALENDAR, .end = FOREVER, .past_limits = shape->budgets.count};
    buf_clear(&verdict->text);
    verdict->reason = reserved_explain(&trial, &verdict->text);
    settle(cluster, verdict, began);
    return verdict;
}

static enum reason judge(const struct cluster *cluster, const struct shape *shape, struct buf *text)
{
    const struct verdict_of_room *verdict = &shape->form->room;
    judge_form(cluster, shape->form);
    if (!verdict->reason)
        return say(REASON_PRIORITY, "Other jobs are ahead of it", text);
    bool nodes_are_up = verdict->reason == REASON_POOL || verdict->reason == REASON_PRIORITY ||
                        verdict->reason == REASON_RESOURCES;
    if (nodes_are_up && cluster->reservations->count) {
        const struct verdict_of_room *reserved = judge_length(cluster, shape);
        verdict = reserved->reason ? reserved : verdict;
    }
    cluster->planning->must_explain = false;
    return say(verdict->reason, buf_text(&verdict->text), text);
}

/* Its own, or one that lasts until give_back(). NULL if it can have none. */
static struct shape *borrow_shape(const struct cluster *cluster, const struct live_job *job)
{
    if (job->shape)
        return job->shape;
    struct shape key = line_key(cluster, job, true);
    struct shape *shape = shape_new(cluster, &key);
    shape_free_key(&key);
    if (shape)
        form_join(cluster, shape);
    return shape;
}

static void give_back(const struct cluster *cluster, const struct live_job *job,
                      struct shape *shape)
{
    if (!shape || shape == job->shape)
        return;
    form_leave(cluster, shape);
    shape_free(shape);
}

enum reason explain_room(const struct cluster *cluster, const struct live_job *job,
                         struct buf *text)
{
    struct shape *shape = borrow_shape(cluster, job);
    if (!job->shape)
        explain_allow(cluster);
    enum reason reason = shape ? judge(cluster, shape, text) : REASON_TOO_LARGE;
    give_back(cluster, job, shape);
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

static char *describe_blocker(const struct cluster *cluster, const struct live_job *job,
                              struct shape *shape, int64_t now, struct buf *text)
{
    const struct limit *limit = shape ? plan_blocker(cluster, shape, now) : NULL;
    if (!limit)
        return NULL;
    struct trial trial = plan_trial(cluster, shape, job->queue, now);
    struct ask ask = {plan_totals(cluster, shape), trial.duration, trial.end,
                      shape_budget(shape, shape->queues.items[0])};
    buf_clear(text);
    return limit_describe(cluster, limit, &ask, text);
}

char *explain_limit(const struct cluster *cluster, const struct live_job *job, int64_t now,
                    struct buf *text)
{
    struct error cap;
    if (!job->shape &&
        limits_let_start(cluster, &job->queue->queue, &job->job, &cap) == REASON_LIMIT)
        return text_copy(cap.subject);
    struct shape *shape = borrow_shape(cluster, job);
    char *word = describe_blocker(cluster, job, shape, now, text);
    give_back(cluster, job, shape);
    return word;
}

static enum reason explain_ready(const struct cluster *cluster, const struct live_job *job,
                                 struct shape *shape, int64_t now, struct buf *text)
{
    enum reason reason = shape ? judge(cluster, shape, text) : REASON_TOO_LARGE;
    if (is_hopeless(reason))
        return reason;
    if (cluster->settings.scheduling && !cluster->settings.closing) {
        char *word = describe_blocker(cluster, job, shape, now, text);
        reason = word ? REASON_LIMIT : reason;
        free(word);
        return reason;
    }
    buf_clear(text);
    return say(REASON_SCHEDULING_OFF, "Scheduling is turned off", text);
}

enum reason explain(const struct cluster *cluster, const struct live_job *job, int64_t now,
                    struct buf *text)
{
    enum reason reason = job->shape ? REASON_NONE : explain_not_ready(cluster, job, now, text);
    if (reason)
        return reason;
    struct shape *shape = borrow_shape(cluster, job);
    reason = explain_ready(cluster, job, shape, now, text);
    give_back(cluster, job, shape);
    return reason;
}

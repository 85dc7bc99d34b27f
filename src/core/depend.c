#include "core/depend.h"

#include <inttypes.h>

#include "core/array.h"
#include "core/dormant.h"
#include "core/jobs.h"
#include "core/mail.h"

/* How far a job, or one task of it, has got. */
struct progress {
    int64_t started; /* when; 0 if it has not */
    bool ended;
    bool ok;
};

static struct progress progress_of(const struct core *core, const struct job *job, int64_t task)
{
    const struct live_job *array = task == UNSET ? NULL : job_find(core, job->id);
    const struct live_job *live = array ? array_task(array, task) : NULL;
    if (live)
        job = &live->job;
    else if (task != UNSET && spans_contain(&job->array.waiting, task))
        return (struct progress){0};
    else if (task != UNSET && spans_contain(&job->array.cancelled, task))
        return (struct progress){.ended = true};
    else if (task != UNSET)
        return (struct progress){job->run.started, true, !spans_contain(&job->array.failed, task)};
    int64_t first_start = job->earlier_runs.count ? job->earlier_runs.items[0].started : 0;
    bool started = job->run.started && !job->run.hooks.vetting;
    return (struct progress){started ? job->run.started : first_start, job->state == JOB_FINISHED,
                             job->run.outcome == OUTCOME_COMPLETED};
}

static enum dependency_status judge(enum dependency_kind kind, struct progress other,
                                    bool must_have_run)
{
    if (kind == DEPEND_AFTER && other.started)
        return DEPEND_MET;
    if (!other.ended)
        return DEPEND_UNMET;
    bool wants_ok = kind == DEPEND_AFTER_OK || kind == DEPEND_AFTER_CORR;
    bool wrong = wants_ok ? !other.ok : kind == DEPEND_AFTER_NOT_OK && other.ok;
    return wrong || (must_have_run && !other.started) ? DEPEND_FAILED : DEPEND_MET;
}

static void watch(struct job_entry *other, int64_t id)
{
    if (!other)
        return;
    if (!other->dependents)
        other->dependents = mem_alloc(1, sizeof *other->dependents);
    struct ints *ids = other->dependents;
    if (ids->count == 0 || ids->items[ids->count - 1] != id)
        *VEC_ADD(ids) = id;
}

bool depend_counts_namesake(const struct job *job, const struct job_entry *other)
{
    int64_t id = job->array.id ? job->array.id : job->id;
    return (id == 0 || other->stamp.id < id) && dormant_likeness(other)->job.state != JOB_FINISHED;
}

/* The last one. */
static struct job_entry *namesake(const struct job_entry *entry)
{
    struct job_entry *other = index_namesake_before(entry);
    while (other && entry->awake && !depend_counts_namesake(&entry->awake->job, other))
        other = index_namesake_before(other);
    return other;
}

static bool is_by_task(const struct job *job, const struct dependency *dependency,
                       const struct job *other)
{
    return dependency->kind == DEPEND_AFTER_CORR && dependency->task == UNSET &&
           job_is_array(job) && job_is_array(other);
}

/* True if its status changed. */
static bool update(struct core *core, struct job *job, struct dependency *dependency,
                   const struct job *other)
{
    struct progress progress = progress_of(core, other, dependency->task);
    enum dependency_status status = judge(dependency->kind, progress, job->depend.must_have_run);
    if (status == DEPEND_FAILED && is_by_task(job, dependency, other) &&
        job->array.released.count) {
        job->array.released_all = true;
        return true;
    }
    dependency->status = status;
    if (status == DEPEND_MET && dependency->delay) {
        int64_t from = progress.started ? progress.started : other->run.ended;
        job->begin = MAX_OF(job->begin, from + dependency->delay);
    }
    return status != DEPEND_UNMET;
}

static bool update_singleton(const struct live_job *job, struct dependency *dependency)
{
    struct job_entry *other = namesake(job->entry);
    watch(other, job->job.id);
    dependency->status = other ? DEPEND_UNMET : DEPEND_MET;
    return !other;
}

static void cancel_if_doomed(struct core *core, struct live_job *job)
{
    bool waits =
        job->job.state == JOB_PENDING && (!job_is_array(&job->job) || job->job.array.waiting.count);
    mail_warn_of_dependency(core, job);
    if (waits && job->job.depend.cancel_on_failure &&
        dependencies_status(&job->job.depend) == DEPEND_FAILED) {
        text_set(&job->job.run.note, "its dependency could never be met");
        cancel_waiting(core, job, NULL);
    }
}

static void conclude(struct core *core, struct live_job *job)
{
    job_changed(core, job);
    cancel_if_doomed(core, job);
}

static void react(struct core *core, struct live_job *job, const struct job *other)
{
    bool changed = false;
    if (!job || job->job.state == JOB_FINISHED)
        return;
    VEC_EACH (dependency, &job->job.depend.list) {
        if (dependency->status != DEPEND_UNMET || !dependency_blocks(dependency->kind))
            continue;
        if (dependency->kind == DEPEND_SINGLETON && other->state == JOB_FINISHED)
            changed |= update_singleton(job, dependency);
        else if (dependency->job == other->id)
            changed |= update(core, &job->job, dependency, other);
    }
    if (changed)
        conclude(core, job);
}

static void judge_singleton(struct core *core, struct live_job *job)
{
    if (!job || job->job.state != JOB_PENDING)
        return;
    VEC_EACH (dependency, &job->job.depend.list)
        if (dependency->kind == DEPEND_SINGLETON && dependency->status == DEPEND_UNMET &&
            update_singleton(job, dependency))
            job_changed(core, job);
}

void depend_renamed(struct core *core, struct live_job *job)
{
    judge_singleton(core, job);
    const struct ints *dependents = job->entry->dependents;
    for (size_t i = 0, count = dependents ? dependents->count : 0; i < count; i++)
        judge_singleton(core, job_find(core, dependents->items[i]));
}

void depend_settle(struct core *core)
{
    for (size_t i = 0; i < core->news.count; i++) {
        struct live_job *other = job_find(core, core->news.items[i]);
        if (other)
            cancel_if_doomed(core, other);
        const struct ints *dependents = other ? other->entry->dependents : NULL;
        for (size_t j = 0; dependents && j < dependents->count; j++)
            react(core, job_find(core, dependents->items[j]), &other->job);
    }
    core->news.count = 0;
}

/* A job that is not loaded yet goes in `late_watches`, followed by the one that waits for it. */
void depend_watch(struct core *core, const struct job_entry *entry,
                  const struct dependencies *depend)
{
    VEC_EACH (dependency, &depend->list) {
        if (dependency->status != DEPEND_UNMET || !dependency_blocks(dependency->kind))
            continue;
        bool by_name = dependency->kind == DEPEND_SINGLETON;
        struct job_entry *other =
            by_name ? namesake(entry) : index_find(&core->index, dependency->job);
        watch(other, entry->stamp.id);
        if (!other && dependency->job > entry->stamp.id) {
            *VEC_ADD(&core->late_watches) = dependency->job;
            *VEC_ADD(&core->late_watches) = entry->stamp.id;
        }
    }
}

void depend_watch_later_jobs(struct core *core)
{
    const struct ints *pairs = &core->late_watches;
    for (size_t i = 0; i < pairs->count; i += 2)
        watch(index_find(&core->index, pairs->items[i]), pairs->items[i + 1]);
    VEC_FREE(&core->late_watches);
}

/* ---- Task by task ---- */

void depend_task_ended(struct core *core, const struct live_job *array, int64_t index)
{
    if (!array->entry->dependents || spans_contain(&array->job.array.failed, index))
        return;
    VEC_EACH (id, array->entry->dependents) {
        struct live_job *job = job_find(core, *id);
        if (!job || !spans_contain(&job->job.array.waiting, index))
            continue;
        VEC_EACH (dependency, &job->job.depend.list) {
            if (dependency->job == array->job.id &&
                is_by_task(&job->job, dependency, &array->job)) {
                spans_add(&job->job.array.released, index);
                job_changed(core, job);
            }
        }
    }
}

static void release_ended(struct core *core, struct job *job, const struct job *other)
{
    struct ints waiting = {0};
    struct ints released = {0};
    spans_expand(&job->array.waiting, &waiting);
    VEC_EACH (index, &waiting) {
        struct progress progress = progress_of(core, other, *index);
        if (spans_contain(&other->array.all, *index) && progress.ended && progress.ok)
            *VEC_ADD(&released) = *index;
    }
    spans_set(&job->array.released, &released);
    VEC_FREE(&waiting);
    VEC_FREE(&released);
}

void depend_note_released(struct core *core, struct live_job *array)
{
    if (!array->job.array.released_all || array->job.array.released.count)
        return;
    VEC_EACH (dependency, &array->job.depend.list)
        if (dependency->kind == DEPEND_AFTER_CORR && dependency->status == DEPEND_UNMET)
            dependency->status = DEPEND_FAILED;
    *VEC_ADD(&core->news) = array->job.id;
}

void depend_inherit(struct core *core, struct live_job *task)
{
    const struct job *array = &task->array->job;
    int64_t index = task->job.array.index;
    bool released = !job_waits_by_task(array) || spans_contain(&array->array.released, index);
    if (dependencies_status(&array->depend) == DEPEND_MET && released)
        return;
    VEC_EACH (dependency, &array->depend.list) {
        struct dependency own = *dependency;
        if (own.kind == DEPEND_AFTER_CORR && own.status == DEPEND_UNMET) {
            const struct live_job *other = job_find(core, own.job);
            own = (struct dependency){DEPEND_AFTER_OK, own.job, index, 0, DEPEND_FAILED};
            if (released)
                own.status = DEPEND_MET;
            else if (other)
                update(core, &task->job, &own, &other->job);
        }
        if (dependency_blocks(own.kind))
            *VEC_ADD(&task->job.depend.list) = own;
    }
    task->job.depend.awaited = 0;
    depend_watch(core, task->entry, &task->job.depend);
    *VEC_ADD(&core->news) = task->job.id;
}

/* ---- One of several ---- */

static void add_rival(struct core *core, struct live_job *job, int64_t rival)
{
    VEC_EACH (dependency, &job->job.depend.list)
        if (dependency->kind == DEPEND_RUN_ONE && dependency->job == rival)
            return;
    if (job->job.id != rival)
        *VEC_ADD(&job->job.depend.list) = (struct dependency){DEPEND_RUN_ONE, rival, UNSET};
    job_changed(core, job);
}

static void join_rivals(struct core *core, struct live_job *job, struct live_job *other)
{
    for (size_t i = 0; i < other->job.depend.list.count; i++)
        if (other->job.depend.list.items[i].kind == DEPEND_RUN_ONE)
            add_rival(core, job, other->job.depend.list.items[i].job);
    add_rival(core, other, job->job.id);
}

void depend_job_started(struct core *core, const struct live_job *job)
{
    VEC_EACH (dependency, &job->job.depend.list) {
        struct live_job *rival =
            dependency->kind == DEPEND_RUN_ONE ? job_find(core, dependency->job) : NULL;
        if (rival && rival->job.state == JOB_PENDING) {
            text_give(&rival->job.run.note,
                      text_format("job %" PRId64 " ran instead", job->job.id));
            cancel_waiting(core, rival, NULL);
        }
    }
}

/* ---- A job's new dependencies ---- */

static void start_one(const struct call *call, struct live_job *job, size_t at)
{
    struct core *core = call->core;
    struct dependency *dependency = &job->job.depend.list.items[at];
    struct live_job *live = job_find(core, dependency->job);
    const struct job *other = call_find_job(call, dependency->job);
    dependency->status = DEPEND_UNMET;
    dependency->on_array = other && job_is_array(other);
    if (dependency->kind == DEPEND_SINGLETON) {
        update_singleton(job, dependency);
    } else if (dependency->kind == DEPEND_RUN_ONE && live) {
        join_rivals(core, job, live);
    } else if (dependency_is_before(dependency->kind) && live) {
        *VEC_ADD(&live->job.depend.list) = (struct dependency){
            dependency->kind - DEPEND_BEFORE + DEPEND_AFTER, job->job.id, UNSET};
        live->job.depend.awaited--;
        watch(job->entry, live->job.id);
        job_changed(core, live);
    } else if (other && dependency_blocks(dependency->kind)) {
        if (is_by_task(&job->job, dependency, other))
            release_ended(core, &job->job, other);
        else if (dependency->kind == DEPEND_AFTER_CORR)
            dependency->kind = DEPEND_AFTER_OK;
        update(core, &job->job, dependency, other);
        watch(live ? live->entry : NULL, job->job.id);
    }
}

void depend_start(const struct call *call, struct live_job *job)
{
    VEC_FREE(&job->job.array.released);
    job->job.array.released_all = false;
    for (size_t i = 0; i < job->job.depend.list.count; i++)
        start_one(call, job, i);
    conclude(call->core, job);
}

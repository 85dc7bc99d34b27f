#include "cli/slurm/arrays.h"

#include <stdlib.h>

#include "base/ranges.h"
#include "base/tree.h"

bool array_is_spent(const struct job *job)
{
    return job_is_array(job) && job->array.waiting.count == 0;
}

int64_t array_or_job_id(const struct job *job)
{
    return job->array.id ? job->array.id : job->id;
}

void targets_add_listed(struct job_refs *targets, const struct job *job)
{
    struct buf tasks = {0};
    spans_format(&job->array.waiting, &tasks);
    *VEC_ADD(targets) = (struct job_ref){job->id, job_is_array(job) ? buf_take(&tasks) : NULL};
}

/* An array's run sums up its tasks, and is true of none of those that never started. */
static void forget_run(struct job *array)
{
    object_free(&run_schema, &array->run);
    object_init(&run_schema, &array->run);
    VEC_EACH (run, &array->earlier_runs)
        object_free(&run_schema, run);
    VEC_FREE(&array->earlier_runs);
}

static void copy_cancelled(const struct job *array, struct job *copy)
{
    struct job like = *array;
    like.state = JOB_FINISHED;
    like.array.waiting = array->array.cancelled;
    like.earlier_runs = (struct runs){0};
    like.run = (struct run){.ended = array->array.cancelled_at,
                            .outcome = OUTCOME_CANCELLED,
                            .stopped_by = array->run.stopped_by,
                            .note = array->run.note};
    object_copy(&job_schema, copy, &like);
}

static void split_records(struct jobs *jobs)
{
    for (size_t i = jobs->count; i-- > 0;) {
        if (jobs->items[i].array.cancelled.count) {
            struct job *copy = VEC_ADD(jobs);
            copy_cancelled(&jobs->items[i], copy);
        }
        if (job_is_array(&jobs->items[i]))
            forget_run(&jobs->items[i]);
    }
}

static int compare_jobs(const void *first, const void *second)
{
    const struct job *a = first;
    const struct job *b = second;
    if (array_or_job_id(a) != array_or_job_id(b))
        return compare_ints(array_or_job_id(a), array_or_job_id(b));
    if (job_is_array(a) != job_is_array(b))
        return job_is_array(a) ? 1 : -1;
    if (a->array.index != b->array.index)
        return compare_ints(a->array.index, b->array.index);
    return a->id != b->id ? compare_ints(a->id, b->id) : compare_ints(a->state, b->state);
}

/* Drops the jobs whose id has been set to 0. */
static void sweep(struct jobs *jobs)
{
    size_t kept = 0;
    VEC_EACH (job, jobs) {
        if (job->id)
            jobs->items[kept++] = *job;
        else
            object_free(&job_schema, job);
    }
    jobs->count = kept;
}

/* The record is read before its tasks, so a task that starts meanwhile is in both, and never in
 * neither. One that has ended and yet waits was queued anew. True if the task's job is stale. */
static bool reconcile(const struct job *task, struct job *records, const struct job *end)
{
    int64_t index = task->array.index;
    for (struct job *array = records; array < end && array->id == task->array.id; array++) {
        if (task->state != JOB_FINISHED)
            spans_remove(&array->array.waiting, index);
        else if (spans_contain(&array->array.waiting, index))
            return true;
    }
    return task + 1 < records && task[1].array.index == index && task->state == JOB_FINISHED;
}

void arrays_arrange(struct jobs *jobs, const struct job_names *names, bool keep_repeats)
{
    if (jobs->count == 0)
        return;
    split_records(jobs);
    qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_jobs);
    const struct job *end = jobs->items + jobs->count;
    struct job *records = jobs->items;
    VEC_EACH (job, jobs) {
        if (!job->array.id)
            continue;
        while (records < end && (records <= job || records->array.id == job->array.id))
            records++;
        if (reconcile(job, records, end) && !keep_repeats && !job_names_have_whole(names, job->id))
            job->id = 0;
    }
    sweep(jobs);
}

static void find_named_tasks(const struct job_names *names, int64_t id, struct spans *named)
{
    struct ints tasks = {0};
    VEC_EACH (name, names) {
        struct ints some = {0};
        struct error checked_already;
        if (name->ref.id == id && name->ref.tasks)
            ranges_parse(name->ref.tasks, MOST_ARRAY_INDICES, &some, &checked_already);
        VEC_EACH (task, &some)
            *VEC_ADD(&tasks) = *task;
        VEC_FREE(&some);
    }
    ranges_normalise(&tasks);
    spans_set(named, &tasks);
    VEC_FREE(&tasks);
}

static void intersect(struct spans *set, const struct spans *other)
{
    struct ints numbers = {0};
    size_t kept = 0;
    spans_expand(other, &numbers);
    VEC_EACH (number, &numbers)
        if (spans_contain(set, *number))
            numbers.items[kept++] = *number;
    numbers.count = kept;
    spans_set(set, &numbers);
    VEC_FREE(&numbers);
}

void arrays_narrow(struct jobs *jobs, const struct job_names *names)
{
    struct spans named = {0};
    int64_t group = 0;
    bool whole = true;
    for (size_t i = 0; names->count && i < jobs->count; i++) {
        struct job *job = &jobs->items[i];
        if (array_or_job_id(job) != group) {
            group = array_or_job_id(job);
            whole = job_names_have_whole(names, group);
            if (!whole)
                find_named_tasks(names, group, &named);
        }
        if (whole)
            continue;
        if (job_is_array(job))
            intersect(&job->array.waiting, &named);
        else if (!job_names_have_whole(names, job->id) &&
                 !(job->array.id && spans_contain(&named, job->array.index)))
            job->id = 0;
    }
    sweep(jobs);
    VEC_FREE(&named);
}

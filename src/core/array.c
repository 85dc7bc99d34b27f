#include "core/array.h"

#include "base/ranges.h"
#include "base/ranges_item.h"
#include "core/depend.h"
#include "core/jobs.h"
#include "core/run.h"

#define TASK_OF(link) CONTAINER_OF(link, struct live_job, in_array)

static int compare_indices(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(TASK_OF(a)->job.array.index, TASK_OF(b)->job.array.index);
}

static struct live_job *task_at(const struct tree_link *link)
{
    return link ? TASK_OF(link) : NULL;
}

/* The usual FIRST-LAST or FIRST-LAST:STEP, which need not be counted out. */
static bool read_one_range(const char *text, struct spans *set)
{
    struct range range;
    int64_t steps = ranges_item_scan(&text, &range) && !*text ? ranges_item_steps(&range) : 0;
    if (steps < 2 || steps >= MOST_CHUNKS)
        return false;
    *VEC_ADD(set) = (struct span){range.first, range.first + steps * range.step, range.step};
    return true;
}

static void add_runs(struct spans *to, const struct spans *from)
{
    VEC_EACH (run, from)
        *VEC_ADD(to) = *run;
}

bool array_read_indices(const char *text, struct array *sets, struct error *err)
{
    struct ints indices = {0};
    bool ok = read_one_range(text, &sets->all) || ranges_parse(text, MOST_CHUNKS, &indices, err);
    if (ok && indices.count)
        spans_set(&sets->all, &indices);
    add_runs(&sets->waiting, &sets->all);
    VEC_FREE(&indices);
    return ok;
}

struct live_job *array_first_task(const struct live_job *array)
{
    return task_at(tree_first(&array->tasks));
}

struct live_job *array_next_task(const struct live_job *task)
{
    return task_at(tree_next(&task->in_array));
}

struct live_job *array_task(const struct live_job *array, int64_t index)
{
    if (array->tasks.count == 0)
        return NULL;
    struct live_job probe = {.job.array.index = index};
    return task_at(tree_find(&array->tasks, &probe.in_array));
}

static bool counts_as_started(const struct job *task)
{
    if (task->state == JOB_PENDING)
        return task->claim.parts.count;
    return task->state != JOB_FINISHED && !job_is_suspended(task);
}

void array_link(struct core *core, struct live_job *task)
{
    struct live_job *array = job_find(core, task->job.array.id);
    if (!array || array->job.state == JOB_FINISHED)
        return;
    task->array = array;
    array->tasks.compare = compare_indices;
    tree_add(&array->tasks, &task->in_array);
    task->counts_as_started = counts_as_started(&task->job);
    array->started_tasks += task->counts_as_started;
}

struct live_job *array_split(struct core *core, struct live_job *array, int64_t index)
{
    struct job *whole = &array->job;
    struct job like = *whole;
    struct job task;
    like.id = ++core->last_job_id;
    like.array_indices = NULL;
    like.array = (struct array){.all = whole->array.all, .id = whole->id, .index = index};
    like.earlier_runs = (struct runs){0};
    like.depend.list.count = 0;
    object_init(&run_schema, &like.run);
    object_copy(&job_schema, &task, &like);
    struct live_job *live = job_add(core, &task);
    array_link(core, live);
    depend_inherit(core, live);
    spans_remove(&whole->array.waiting, index);
    spans_remove(&whole->array.released, index);
    depend_note_released(core, array);
    job_changed(core, array);
    return live;
}

struct live_job *array_split_next(struct core *core, struct live_job *array)
{
    const struct array *sets = &array->job.array;
    const struct spans *from = job_waits_by_task(&array->job) ? &sets->released : &sets->waiting;
    return array_split(core, array, from->items[0].first);
}

static void finish_if_done(struct core *core, struct live_job *array)
{
    struct run *run = &array->job.run;
    if (array->job.array.waiting.count || array->tasks.count)
        return;
    run->ended = core->now;
    run->has_status = run->started != 0;
    if (array->job.array.failed.count == 0)
        run->outcome = OUTCOME_COMPLETED;
    else
        run->outcome = run->stopped_by.user || !run->started ? OUTCOME_CANCELLED : OUTCOME_FAILED;
    if (run->outcome != OUTCOME_COMPLETED)
        run->exit_code = MAX_OF(run->exit_code, 1);
    run_finish(core, array);
}

void array_reopen(struct core *core, struct live_job *array)
{
    struct run *run = &array->job.run;
    run->ended = 0;
    run->has_status = false;
    run->outcome = OUTCOME_NONE;
    object_free(&identity_schema, &run->stopped_by);
    job_move(core, array, JOB_PENDING);
}

static void task_finished(struct core *core, struct live_job *task)
{
    struct live_job *array = task->array;
    const struct run *run = &task->job.run;
    tree_remove(&array->tasks, &task->in_array);
    task->array = NULL;
    if (run->outcome != OUTCOME_COMPLETED)
        spans_add(&array->job.array.failed, task->job.array.index);
    array->job.run.exit_code = MAX_OF(array->job.run.exit_code, run->exit_code);
    depend_task_ended(core, array, task->job.array.index);
    job_touch(core, array); /* array_recount() has seen to its place in line */
    finish_if_done(core, array);
}

void array_recount(struct core *core, struct live_job *task)
{
    struct live_job *array = task->array;
    int64_t limit = array->job.array_limit;
    bool was_full = limit && array->started_tasks >= limit;
    array->started_tasks += counts_as_started(&task->job) - task->counts_as_started;
    task->counts_as_started = counts_as_started(&task->job);
    if (!limit || was_full == (array->started_tasks >= limit))
        return;
    job_file(core, array);
    /* An array at its limit comes here twice for every task, and seldom has one that waits. */
    if ((int64_t)array->tasks.count == array->started_tasks + (task->job.state == JOB_FINISHED))
        return;
    EACH_TASK (other, array)
        if (other->job.state == JOB_PENDING)
            job_file(core, other);
}

void array_task_moved(struct core *core, struct live_job *task)
{
    struct live_job *array = task->array;
    if (array->entry->dependents)
        *VEC_ADD(&core->news) = array->job.id;
    if (task->job.state == JOB_RUNNING && !array->job.run.started) {
        array->job.run.started = core->now;
        job_changed(core, array);
        job_announce(core, array, NEWS_ARRAY_BEGAN);
    }
    if (task->job.state == JOB_FINISHED)
        task_finished(core, task);
}

static void transfer_by_remaking(struct spans *from, struct spans *to, const struct ints *chosen)
{
    struct ints kept = {0};
    struct ints grown = {0};
    struct ints old = {0};
    size_t next = 0;
    spans_expand(from, &old);
    spans_expand(to, &grown);
    VEC_EACH (number, &old) {
        while (next < chosen->count && chosen->items[next] < *number)
            next++;
        if (next == chosen->count || chosen->items[next] != *number)
            *VEC_ADD(&kept) = *number;
    }
    VEC_EACH (number, chosen)
        *VEC_ADD(&grown) = *number;
    ranges_normalise(&grown);
    spans_set(from, &kept);
    spans_set(to, &grown);
    VEC_FREE(&kept);
    VEC_FREE(&grown);
    VEC_FREE(&old);
}

/* Moves the chosen numbers from one set to the other. Moving one may shift every run, which is
 * several times cheaper for each than remaking the sets is for each of their numbers. But only
 * remaking finds steps, as in 2-10:2, so small sets always are remade. */
static void transfer(struct spans *from, struct spans *to, const struct ints *chosen)
{
    enum { RUNS_PER_NUMBER = 8, SMALL = 1000 };
    size_t shifts = chosen->count * (from->count + to->count + chosen->count);
    int64_t size = spans_size(from) + spans_size(to);
    if (size <= SMALL || (int64_t)shifts / RUNS_PER_NUMBER > size) {
        transfer_by_remaking(from, to, chosen);
        return;
    }
    VEC_EACH (number, chosen) {
        spans_remove(from, *number);
        spans_add(to, *number);
    }
}

/* Those of the indices that are waiting, or those that have ended. */
static struct ints choose(const struct live_job *array, const struct ints *indices, bool waiting)
{
    const struct array *sets = &array->job.array;
    struct ints all = {0};
    struct ints chosen = {0};
    if (!indices)
        spans_expand(waiting ? &sets->waiting : &sets->all, &all);
    VEC_EACH (index, indices ? indices : &all)
        if (spans_contain(&sets->waiting, *index) == waiting && spans_contain(&sets->all, *index) &&
            !array_task(array, *index))
            *VEC_ADD(&chosen) = *index;
    VEC_FREE(&all);
    return chosen;
}

struct ints array_ended_among(const struct live_job *array, const struct ints *indices)
{
    return choose(array, indices, false);
}

static bool lies_before(const struct spans *set, const struct spans *other)
{
    return !set->count || !other->count || set->items[set->count - 1].last < other->items->first;
}

static int64_t drop_chosen(struct live_job *array, const struct ints *indices)
{
    struct array *sets = &array->job.array;
    struct ints chosen = choose(array, indices, true);
    struct spans dropped = {0};
    int64_t count = (int64_t)chosen.count;
    transfer(&sets->waiting, &sets->failed, &chosen);
    transfer(&dropped, &sets->cancelled, &chosen);
    if (sets->released.count)
        transfer(&sets->released, &dropped, &chosen);
    VEC_FREE(&dropped);
    VEC_FREE(&chosen);
    return count;
}

/* Tasks start in order, so those that wait are usually the last, and move as whole runs. */
static int64_t drop_waiting(struct live_job *array, const struct ints *indices)
{
    struct array *sets = &array->job.array;
    int64_t count = spans_size(&sets->waiting);
    if (indices || !lies_before(&sets->failed, &sets->waiting) ||
        !lies_before(&sets->cancelled, &sets->waiting))
        return drop_chosen(array, indices);
    add_runs(&sets->failed, &sets->waiting);
    add_runs(&sets->cancelled, &sets->waiting);
    VEC_FREE(&sets->waiting);
    VEC_FREE(&sets->released);
    return count;
}

int64_t array_cancel_waiting(struct core *core, struct live_job *array, const struct ints *indices)
{
    struct array *sets = &array->job.array;
    int64_t count = drop_waiting(array, indices);
    if (count)
        sets->cancelled_at = core->now;
    depend_note_released(core, array);

    if (array->entry->dependents)
        *VEC_ADD(&core->news) = array->job.id;
    job_changed(core, array);
    finish_if_done(core, array);
    return count;
}

int64_t array_repeat_ended(struct core *core, struct live_job *array, const struct ints *indices)
{
    struct ints chosen = array_ended_among(array, indices);
    int64_t count = (int64_t)chosen.count;
    transfer(&array->job.array.failed, &array->job.array.waiting, &chosen);
    if (array->job.array.cancelled.count)
        transfer(&array->job.array.cancelled, &array->job.array.waiting, &chosen);
    if (array->job.array.failed.count == 0)
        array->job.run.exit_code = 0;
    VEC_FREE(&chosen);
    job_changed(core, array);
    return count;
}

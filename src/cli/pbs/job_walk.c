#include "cli/pbs/job_walk.h"

#include <pwd.h>
#include <stdlib.h>

#include "base/ranges.h"
#include "base/tree.h"
#include "cli/shared/client.h"

enum { STRETCH_JOBS = 256 };

struct job_order {
    VEC_FIELDS(const struct job *);
};

static int compare_places(const void *left, const void *right)
{
    const struct job *a = *(const struct job *const *)left;
    const struct job *b = *(const struct job *const *)right;
    int order = compare_ints(a->position, b->position);
    return order ? order : compare_ints(a->id, b->id);
}

/* A task that was run again has several records, and the newest comes first. */
static int compare_tasks(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;
    int order = compare_ints(a->array.index, b->array.index);
    return order ? order : compare_ints(b->id, a->id);
}

static int compare_ids(const void *left, const void *right)
{
    return compare_ints(*(const int64_t *)left, *(const int64_t *)right);
}

/* A shallow copy. `record` is the task's newest job, or NULL. */
static struct job task_of(const struct job *array, int64_t index, const struct job *record)
{
    bool waits = spans_contain(&array->array.waiting, index);
    bool queued_again = waits || spans_contain(&array->array.cancelled, index);
    bool current = record && (!queued_again || record->state != JOB_FINISHED);
    struct job task = current ? *record : *array;
    if (!current) {
        task.array_indices = NULL;
        task.array = (struct array){.id = array->id, .index = index};
        task.state = waits ? JOB_PENDING : JOB_FINISHED;
        task.run = (struct run){0};
        task.estimate = (struct estimate){0};
        task.depend.dependents = (struct ints){0};
    }
    if (!current && !waits)
        task.run.outcome =
            spans_contain(&array->array.failed, index) ? OUTCOME_CANCELLED : OUTCOME_COMPLETED;
    task.array.live = array->state != JOB_FINISHED;
    return task;
}

/* The records of the array's tasks by index, unless all of `indices` wait and so have none. */
static bool read_tasks(const struct job *array, const struct ints *indices, struct reply *tasks)
{
    bool needed = false;
    object_init(&reply_schema, tasks);
    VEC_EACH (index, indices)
        needed = needed || !spans_contain(&array->array.waiting, *index);
    bool ok = !needed || client_add_tasks(array->id, array->submitted, tasks);
    if (tasks->jobs.count)
        qsort(tasks->jobs.items, tasks->jobs.count, sizeof *tasks->jobs.items, compare_tasks);
    return ok;
}

static bool visit_tasks(const struct walk *walk, const struct job *array,
                        const struct ints *indices, const struct reply *reply, struct error *err)
{
    struct reply tasks;
    const struct jobs *records = &tasks.jobs;
    bool ok = read_tasks(array, indices, &tasks);
    for (size_t i = 0, next = 0; ok && i < indices->count; i++) {
        int64_t index = indices->items[i];
        while (next < records->count && records->items[next].array.index < index)
            next++;
        bool found = next < records->count && records->items[next].array.index == index;
        struct job task = task_of(array, index, found ? &records->items[next] : NULL);
        walk->visit(walk->state, &task, reply);
    }
    *err = tasks.error;
    reply_free(&tasks);
    return ok;
}

static bool visit_whole(const struct walk *walk, const struct job *job, const struct reply *reply,
                        struct error *err)
{
    struct ints indices = {0};
    walk->visit(walk->state, job, reply);
    if (!walk->tasks || !job_is_array(job))
        return true;
    spans_expand(&job->array.all, &indices);
    bool ok = visit_tasks(walk, job, &indices, reply, err);
    VEC_FREE(&indices);
    return ok;
}

/* Jobs come by id, and are visited a stretch at a time, so that a million need little memory. */
struct stretch {
    const struct walk *walk;
    struct jobs jobs;
    int64_t last_position;
    struct ints arrays; /* the ids of all that have come */
    bool ok;
    struct error *err;
};

static void visit_stretch(struct stretch *stretch, const struct reply *reply)
{
    struct job_order order = {0};
    VEC_EACH (job, &stretch->jobs)
        *VEC_ADD(&order) = job;
    if (order.count)
        qsort(order.items, order.count, sizeof(const struct job *), compare_places);
    VEC_EACH (job, &order)
        stretch->ok = stretch->ok && visit_whole(stretch->walk, *job, reply, stretch->err);
    VEC_EACH (job, &stretch->jobs)
        object_free(&job_schema, job);
    stretch->jobs.count = 0;
    VEC_FREE(&order);
}

/* A task that was requeued after its array had finished has nothing else to stand for it. */
static bool stands_alone(const struct job *job, const struct ints *arrays)
{
    return !job->array.id ||
           (job->state != JOB_FINISHED &&
            !(arrays->count && bsearch(&job->array.id, arrays->items, arrays->count,
                                       sizeof *arrays->items, compare_ids)));
}

/* A job's position is its id, unless it has changed places with another. The stretch then goes on
 * until that one has come. */
static void add_to_stretch(void *state, const struct job *job, const struct reply *reply)
{
    struct stretch *stretch = state;
    int64_t id = job->id;
    if (job_is_array(job))
        *VEC_ADD(&stretch->arrays) = id;
    if (!stands_alone(job, &stretch->arrays))
        return;
    stretch->last_position = MAX_OF(stretch->last_position, job->position);
    client_keep_job(&stretch->jobs, job, reply);
    if (stretch->jobs.count >= STRETCH_JOBS && id >= stretch->last_position)
        visit_stretch(stretch, reply);
}

void walk_narrow(struct walk *walk, const struct strings *users)
{
    VEC_EACH (name, users) {
        const struct passwd *user = getpwnam(*name);
        if (!user) {
            VEC_FREE(&walk->uids);
            return;
        }
        *VEC_ADD(&walk->uids) = user->pw_uid;
    }
}

bool walk_all(const struct walk *walk, struct error *err)
{
    struct request request;
    struct reply reply;
    struct stretch stretch = {walk, .ok = true, .err = err};
    request_init(&request, REQUEST_LIST_JOBS);
    request.filter.finished_since = walk->history ? 0 : UNSET;
    request.filter.brief = walk->brief;
    VEC_EACH (uid, &walk->uids)
        *VEC_ADD(&request.filter.uids) = *uid;
    request.with_estimates = walk->estimates;
    if (!client_each_job(&request, add_to_stretch, &stretch, &reply) && stretch.ok) {
        stretch.ok = false;
        *err = reply.error;
    }
    visit_stretch(&stretch, &reply);
    VEC_FREE(&stretch.jobs);
    VEC_FREE(&stretch.arrays);
    request_free(&request);
    reply_free(&reply);
    return stretch.ok;
}

/* Those of the named tasks that the array has. */
static bool find_indices(const struct job *array, const char *tasks, struct ints *indices,
                         struct error *err)
{
    size_t kept = 0;
    if (ranges_parse(tasks, MOST_CHUNKS, indices, err))
        VEC_EACH (index, indices)
            if (spans_contain(&array->array.all, *index))
                indices->items[kept++] = *index;
    indices->count = kept;
    return kept || FAIL(err, ERR_UNKNOWN_JOB, "the array has no such task");
}

static bool visit_named(const struct walk *walk, const struct job_id *id, const struct reply *reply,
                        struct error *err)
{
    const struct job *job = reply->jobs.count ? reply->jobs.items : NULL;
    struct ints indices = {0};
    if (!job || !job_id_is_local(id, reply->server) || (id->brackets && !job_is_array(job)))
        return FAIL(err, ERR_UNKNOWN_JOB, "there is no such job");
    bool ok = (!id->tasks || find_indices(job, id->tasks, &indices, err)) &&
              (walk->history || job->state != JOB_FINISHED ||
               FAIL(err, ERR_JOB_FINISHED, "the job has finished")) &&
              (id->tasks ? visit_tasks(walk, job, &indices, reply, err)
                         : visit_whole(walk, job, reply, err));
    VEC_FREE(&indices);
    return ok;
}

bool walk_named(const struct walk *walk, const struct job_id *id, struct error *err)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_LIST_JOBS);
    VEC_ADD(&request.targets)->id = id->number;
    request.with_estimates = walk->estimates;
    bool ok = client_call(&request, &reply);
    *err = reply.error;
    ok = ok && visit_named(walk, id, &reply, err);
    request_free(&request);
    reply_free(&reply);
    return ok;
}

static void keep_first(void *state, const struct job *job, const struct reply *reply)
{
    struct job *kept = state;
    if (!kept->id)
        object_copy(&job_schema, kept, job);
}

bool walk_fetch(const struct job_ref *ref, struct job *job, struct error *err)
{
    const struct job_id id = {ref->id, ref->tasks != NULL, ref->tasks};
    object_free(&job_schema, job);
    return walk_named(&(struct walk){keep_first, job, .history = true}, &id, err);
}

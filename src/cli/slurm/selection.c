#include "cli/slurm/selection.h"

#include <inttypes.h>

#include "base/ranges.h"
#include "cli/shared/client.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/job_status.h"

static bool may_have_task_jobs(const struct job *job, int64_t since)
{
    const struct array *array = &job->array;
    if (!job_is_array(job))
        return false;
    if (since == UNSET && job->state != JOB_FINISHED)
        return array->live > 0;
    return spans_size(&array->waiting) + spans_size(&array->cancelled) < spans_size(&array->all);
}

/* A named job is listed however long ago it ended, and so are its tasks. */
static bool add_tasks(int64_t since, struct reply *reply)
{
    struct ints ids = {0};
    struct ints submitted = {0};
    bool ok = true;
    VEC_EACH (job, &reply->jobs) {
        if (may_have_task_jobs(job, since)) {
            *VEC_ADD(&ids) = job->id;
            *VEC_ADD(&submitted) = job->submitted;
        }
    }
    for (size_t i = 0; ok && i < ids.count; i++)
        ok = client_add_tasks(ids.items[i], since == UNSET ? UNSET : submitted.items[i], reply);
    VEC_FREE(&ids);
    VEC_FREE(&submitted);
    return ok;
}

static void forget_old_cancellations(struct jobs *jobs, int64_t since)
{
    VEC_EACH (job, jobs)
        if (since == UNSET || job->array.cancelled_at < since)
            VEC_FREE(&job->array.cancelled);
}

bool selection_fetch(const struct selection *selection, int64_t since, struct reply *reply)
{
    struct request request;
    struct ints ids = {0};
    request_init(&request, REQUEST_LIST_JOBS);
    VEC_EACH (name, &selection->jobs)
        *VEC_ADD(&ids) = name->ref.id;
    ranges_normalise(&ids);
    VEC_EACH (id, &ids)
        VEC_ADD(&request.targets)->id = *id;
    VEC_EACH (uid, &selection->uids)
        *VEC_ADD(&request.filter.uids) = *uid;
    request.filter.finished_since = since;
    request.with_estimates = selection->with_estimates;
    bool ok = client_list_jobs(&request, reply) && (!ids.count || add_tasks(since, reply));
    if (!ids.count)
        forget_old_cancellations(&reply->jobs, since);
    arrays_arrange(&reply->jobs, &selection->jobs, selection->with_repeats);
    arrays_narrow(&reply->jobs, &selection->jobs);
    VEC_FREE(&ids);
    request_free(&request);
    return ok;
}

bool selection_fetch_one(const struct job_ref *job, int64_t since, struct reply *reply)
{
    struct job_name name = {*job};
    const struct selection selection = {.jobs = {&name, 1}};
    return selection_fetch(&selection, since, reply) &&
           (reply->jobs.count ||
            FAIL(&reply->error, ERR_UNKNOWN_JOB, "there is no job %" PRId64, job->id));
}

/* Adds the unfinished tasks of the targets that the server called finished. */
static void find_stragglers(const struct request *request, const struct failures *failures,
                            struct reply *listing)
{
    struct selection selection = {0};
    VEC_EACH (failure, failures)
        if (failure->error.code == ERR_JOB_FINISHED)
            VEC_ADD(&selection.jobs)->ref = request->targets.items[failure->target];
    if (selection.jobs.count)
        selection_fetch(&selection, UNSET, listing);
    else
        object_init(&reply_schema, listing);
    VEC_FREE(&selection.jobs);
}

/* The outcome for the task takes the place of the refusal for its array. */
static void call_for_straggler(struct request *request, const struct job *task, struct reply *reply)
{
    struct job_refs targets = request->targets;
    struct job_ref own = {task->id};
    struct reply answer;
    request->targets = (struct job_refs){&own, 1};
    client_call(request, &answer);
    request->targets = targets;
    const struct error *err = answer.failures.count ? &answer.failures.items->error : &answer.error;
    for (size_t i = reply->failures.count; i-- > 0;) {
        struct failure *failure = &reply->failures.items[i];
        if (targets.items[failure->target].id != task->array.id)
            continue;
        if (err->code != ERR_NONE)
            failure->error = *err;
        else if (failure->error.code == ERR_JOB_FINISHED)
            VEC_REMOVE(&reply->failures, i);
    }
    reply_free(&answer);
}

bool selection_call(struct request *request, struct reply *reply)
{
    struct reply listing;
    if (!client_call(request, reply))
        return false;
    find_stragglers(request, &reply->failures, &listing);
    VEC_EACH (job, &listing.jobs)
        if (job->array.id && job->state != JOB_FINISHED)
            call_for_straggler(request, job, reply);
    reply_free(&listing);
    return true;
}

static bool allows(const struct strings *list, const char *value)
{
    return list->count == 0 || (value && strings_contain(list, value));
}

static bool allows_hosts(const struct strings *hosts, const struct run *run)
{
    VEC_EACH (part, &run->parts)
        if (allows(hosts, part->node))
            return true;
    return hosts->count == 0;
}

static bool allows_partitions(const struct strings *partitions, const struct row *row)
{
    if (row->run->started || row->job->queues.count == 0)
        return allows(partitions, row->job->queue);
    VEC_EACH (name, &row->job->queues)
        if (allows(partitions, *name))
            return true;
    return false;
}

static bool allows_licenses(const struct strings *licenses, const struct job *job)
{
    VEC_EACH (name, licenses)
        if (resources_find(&job->demand.resources, *name))
            return true;
    return licenses->count == 0;
}

bool selection_has(const struct selection *selection, const struct row *row)
{
    const struct job *job = row->job;
    return !array_is_spent(job) && allows_licenses(&selection->licenses, job) &&
           (!selection->statuses || selection->statuses & STATUS_BIT(row_status(row))) &&
           (!selection->uids.count || uids_contain(&selection->uids, job->owner.uid)) &&
           allows(&selection->accounts, job->account) && allows(&selection->names, job->name) &&
           allows_partitions(&selection->partitions, row) && allows(&selection->qos, job->qos) &&
           allows(&selection->wckeys, job->wckey) && allows_hosts(&selection->hosts, row->run);
}

void selection_add_rows(const struct selection *selection, struct row row, bool each_task,
                        struct rows *rows)
{
    const struct job_names *names = &selection->jobs;
    struct ints tasks = {0};
    if (job_is_array(row.job) &&
        (each_task || (names->count && !job_names_have_whole(names, row.job->id))))
        spans_expand(&row.job->array.waiting, &tasks);
    else if (!array_is_spent(row.job))
        *VEC_ADD(rows) = row;
    VEC_EACH (task, &tasks) {
        row.task = *task;
        *VEC_ADD(rows) = row;
    }
    VEC_FREE(&tasks);
}

void selection_free(struct selection *selection)
{
    job_names_free(&selection->jobs);
    VEC_FREE(&selection->uids);
    strings_free(&selection->accounts);
    strings_free(&selection->names);
    strings_free(&selection->partitions);
    strings_free(&selection->qos);
    strings_free(&selection->wckeys);
    strings_free(&selection->hosts);
    strings_free(&selection->licenses);
}

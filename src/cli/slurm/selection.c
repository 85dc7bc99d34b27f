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

struct sorting {
    const struct selection *selection;
    struct jobs kept;
};

static bool is_selected(const struct selection *selection, const struct job *job,
                        const struct reply *reply)
{
    struct row row = job_row(reply, job);
    return selection_has(selection, &row);
}

/* With repeats, an earlier run may pass tests that the job now fails. */
static void take_or_keep(void *state, const struct job *job, const struct reply *reply)
{
    struct sorting *sorting = state;
    const struct selection *selection = sorting->selection;
    bool stands_alone = !selection->jobs.count && !job->array.id && !job_is_array(job);
    if (stands_alone && selection->take)
        selection->take(selection->taker, job, reply);
    else if (!stands_alone || selection->with_repeats || is_selected(selection, job, reply))
        client_keep_job(&sorting->kept, job, reply);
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
    request.filter.brief = selection->brief;
    struct sorting sorting = {selection};
    bool ok = client_each_job(&request, take_or_keep, &sorting, reply);
    reply->jobs = sorting.kept;
    ok = ok && (!ids.count || add_tasks(since, reply));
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
           !uids_contain(&selection->other_than, job->owner.uid) &&
           allows(&selection->accounts, job->account) && allows(&selection->names, job->name) &&
           allows_partitions(&selection->partitions, row) && allows(&selection->qos, job->qos) &&
           allows(&selection->wckeys, job->wckey) &&
           allows(&selection->reservations, text_or(job->reservation, job->queue)) &&
           allows_hosts(&selection->hosts, row->run);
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
    VEC_FREE(&selection->other_than);
    strings_free(&selection->accounts);
    strings_free(&selection->names);
    strings_free(&selection->partitions);
    strings_free(&selection->qos);
    strings_free(&selection->wckeys);
    strings_free(&selection->reservations);
    strings_free(&selection->hosts);
    strings_free(&selection->licenses);
}

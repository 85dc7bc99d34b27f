#include "cli/slurm/selection.h"

#include <stdlib.h>

#include "base/ranges.h"
#include "base/tree.h"
#include "cli/shared/client.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"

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
    bool ok = client_list_jobs(&request, reply);
    VEC_FREE(&ids);
    request_free(&request);
    return ok;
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

bool selection_has(const struct selection *selection, const struct row *row)
{
    const struct job *job = row->job;
    return (!selection->statuses || selection->statuses & STATUS_BIT(row_status(row))) &&
           (!selection->uids.count || uids_contain(&selection->uids, job->owner.uid)) &&
           allows(&selection->accounts, job->account) && allows(&selection->names, job->name) &&
           allows(&selection->partitions, job->queue) && allows(&selection->qos, job->qos) &&
           allows(&selection->wckeys, job->wckey) && allows_hosts(&selection->hosts, row->run);
}

/* False if the whole job is meant. */
static bool find_named_tasks(const struct selection *selection, int64_t id, struct ints *tasks)
{
    VEC_EACH (name, &selection->jobs) {
        struct ints some = {0};
        struct error checked_already;
        if (name->ref.id != id)
            continue;
        if (!name->ref.tasks)
            return false;
        ranges_parse(name->ref.tasks, MOST_ARRAY_INDICES, &some, &checked_already);
        VEC_EACH (task, &some)
            *VEC_ADD(tasks) = *task;
        VEC_FREE(&some);
    }
    ranges_normalise(tasks);
    return tasks->count > 0;
}

static int compare_tasks(const void *a, const void *b)
{
    return compare_ints(*(const int64_t *)a, *(const int64_t *)b);
}

void selection_add_rows(const struct selection *selection, struct row row, bool each_task,
                        struct rows *rows)
{
    struct ints named = {0};
    struct ints all = {0};
    bool some = find_named_tasks(selection, row.job->id, &named);
    if (some || (each_task && row.job->array_indices))
        job_indices(row.job, &all);
    else
        *VEC_ADD(rows) = row;
    VEC_EACH (task, &all) {
        row.task = *task;
        if (!some || bsearch(task, named.items, named.count, sizeof *task, compare_tasks))
            *VEC_ADD(rows) = row;
    }
    VEC_FREE(&named);
    VEC_FREE(&all);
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
}

#include "cli/pbs/job_resources.h"

#include <stdlib.h>
#include <string.h>

#include "cli/pbs/job_status.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/select.h"
#include "cli/pbs/site.h"
#include "cli/pbs/values.h"

static void add_totals(json_t *list, const struct job *job)
{
    int64_t procs = 0;
    VEC_EACH (chunk, &job->demand.chunks)
        procs += chunk->count * MAX_OF(chunk->procs, 0);
    if (procs)
        record_number(list, "Resource_List.mpiprocs", procs);
    if (job_asked_mem(job))
        record_size(list, "Resource_List.mem", job_asked_mem(job));
    record_number(list, "Resource_List.ncpus", demand_cpus(&job->demand));
    record_number(list, "Resource_List.nodect", job_node_count(job));
}

static void add_times(json_t *list, const struct job *job)
{
    bool undecided = job->min_walltime && job->state == JOB_PENDING;
    const struct {
        const char *name;
        int64_t seconds;
    } times[] = {
        {"Resource_List.walltime", undecided ? 0 : job->walltime},
        {"Resource_List.min_walltime", job->min_walltime},
        {"Resource_List.max_walltime", job->max_walltime},
        {"Resource_List.soft_walltime", job->soft_walltime},
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (times[i].seconds)
            record_duration(list, times[i].name, times[i].seconds);
}

static void add_written(json_t *list, const struct job *job)
{
    struct buf text = {0};
    place_format(&job->demand, &text);
    record_take(list, "Resource_List.place", &text);
    select_format(&job->demand, &text);
    record_take(list, "Resource_List.select", &text);
    record_text(list, "Resource_List.nodes", resource_spelling(job, "nodes"));
    record_text(list, "Resource_List.place", resource_spelling(job, "place"));
    record_text(list, "Resource_List.pmem", resource_spelling(job, "pmem"));
    record_text(list, "Resource_List.select", resource_spelling(job, "select"));
    VEC_EACH (spelling, &job->spellings) {
        char *name = text_copy(*spelling);
        const char *value = pair_cut(name);
        if (text_after(name, SPELT_RESOURCE))
            record_text(list, name, value);
        free(name);
    }
}

/* Counted ones add up. The others have no total, unless they were asked for the whole job. */
static void add_of_nodes(json_t *list, const struct job *job, const struct resources *asked)
{
    VEC_EACH (resource, asked) {
        struct resource total = *resource;
        struct buf text = {0};
        bool counted = site_resource_has(resource->name, RESOURCE_COUNTED);
        if (counted) {
            total.amount = demand_amount(&job->demand, resource->name);
            resource_format_amount(total.type, total.amount, &text);
            total.text = text.data;
        }
        if (counted || resource_spelling(job, resource->name))
            record_resource(list, "Resource_List", &total);
        buf_free(&text);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void record_job_resources(json_t *record, const struct job *job)
{
    json_t *list = json_object();
    struct strings names = {0};
    const char *key;
    json_t *value;
    add_totals(list, job);
    add_times(list, job);
    add_written(list, job);
    VEC_EACH (resource, &job->demand.resources)
        record_resource(list, "Resource_List", resource);
    add_of_nodes(list, job, &job->demand.node_resources);
    VEC_EACH (chunk, &job->demand.chunks)
        add_of_nodes(list, job, &chunk->resources);
    json_object_foreach (list, key, value)
        strings_add(&names, key);
    if (names.count)
        qsort(names.items, names.count, sizeof(char *), compare_names);
    VEC_EACH (name, &names)
        json_object_set(record, *name, json_object_get(list, *name));
    strings_free(&names);
    json_decref(list);
}

/* A job's Resource_List and resources_used. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "model/hook.h"
#include "model/shrunk.h"
#include "notation/pbs_job.h"

const char *pbs_spelling(const struct job *job, const char *name)
{
    char *key = text_format(SPELT_DEMAND "%s", name);
    const char *value = pairs_get(&job->spellings, key);
    free(key);
    return value;
}

int64_t pbs_asked_mem(const struct job *job)
{
    /* Dividing a total among chunks can lose a few bytes. */
    const char *written = pbs_spelling(job, "mem");
    int64_t mem;
    return written && size_parse(written, 1, &mem) && mem ? mem : demand_mem(&job->demand);
}

int64_t pbs_node_count(const struct job *job)
{
    return job->dialect == DIALECT_PBS ? demand_chunks(&job->demand) : job_amount(job, "nodect");
}

static void put_amount(struct resources *list, const char *name, enum resource_type type,
                       int64_t amount)
{
    resources_set_amount(list, &(struct resource_def){(char *)name, type}, amount);
}

static void put_kilobytes(struct resources *list, const char *name, int64_t bytes)
{
    resources_put(list,
                  (struct resource){text_copy(name), bytes,
                                    text_format("%" PRId64 "kb", bytes / KIB), RESOURCE_SIZE});
}

static void put_copy(struct resources *list, const struct resource *resource)
{
    struct resource copy;
    object_copy(&resource_schema, &copy, resource);
    resources_put(list, copy);
}

static void add_totals(struct resources *list, const struct job *job)
{
    int64_t procs = 0;
    int64_t mem = pbs_asked_mem(job);
    VEC_EACH (chunk, &job->demand.chunks)
        procs += chunk->count * MAX_OF(chunk->procs, 0);
    if (procs)
        put_amount(list, "mpiprocs", RESOURCE_LONG, procs);
    if (mem)
        put_amount(list, "mem", RESOURCE_SIZE, mem);
    put_amount(list, "ncpus", RESOURCE_LONG, demand_cpus(&job->demand));
    put_amount(list, "nodect", RESOURCE_LONG, pbs_node_count(job));
}

static void add_times(struct resources *list, const struct job *job)
{
    bool undecided = job->min_walltime && job->state == JOB_PENDING;
    const struct {
        const char *name;
        int64_t seconds;
    } times[] = {
        {"walltime", undecided ? 0 : job->walltime},
        {"min_walltime", job->min_walltime},
        {"max_walltime", job->max_walltime},
        {"soft_walltime", job->soft_walltime},
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (times[i].seconds)
            put_amount(list, times[i].name, RESOURCE_DURATION, times[i].seconds);
}

static void add_written(struct resources *list, const struct job *job)
{
    static const char *const shaping[] = {"nodes", "place",   "pmem",         "select",
                                          "vmem",  "feature", "naccesspolicy"};
    struct buf text = {0};
    pbs_place(&job->demand, &text);
    resources_ask(list, "place", buf_text(&text));
    buf_clear(&text);
    pbs_select(&job->demand, &text);
    resources_ask(list, "select", buf_text(&text));
    buf_free(&text);
    for (size_t i = 0; job->spellings.count && i < COUNT_OF(shaping); i++) {
        const char *written = pbs_spelling(job, shaping[i]);
        if (written)
            resources_ask(list, shaping[i], written);
    }
    VEC_EACH (spelling, &job->spellings) {
        const char *pair = text_after(*spelling, SPELT_RESOURCE);
        const char *equals = pair ? strchr(pair, '=') : NULL;
        if (equals && equals[1])
            resources_put(list, (struct resource){mem_copy(pair, (size_t)(equals - pair)),
                                                  .text = text_copy(equals + 1)});
    }
}

/* Counted ones add up. The others have no total, unless they were asked for the whole job. */
static void add_of_nodes(struct resources *list, const struct job *job,
                         const struct resources *asked, const struct resource_defs *defs)
{
    VEC_EACH (resource, asked) {
        const struct resource_def *def = resource_def_named(defs, resource->name);
        if (def && def->flag & RESOURCE_COUNTED)
            resources_set_amount(list, def, demand_amount(&job->demand, resource->name));
        else if (pbs_spelling(job, resource->name))
            put_copy(list, resource);
    }
}

bool pbs_list_needs_defs(const struct job *job)
{
    VEC_EACH (chunk, &job->demand.chunks)
        if (chunk->resources.count)
            return true;
    return job->demand.node_resources.count;
}

static void add_asked(const struct job *job, const struct resource_defs *defs,
                      struct resources *list)
{
    add_totals(list, job);
    add_times(list, job);
    add_written(list, job);
    VEC_EACH (resource, &job->demand.resources)
        put_copy(list, resource);
    add_of_nodes(list, job, &job->demand.node_resources, defs);
    VEC_EACH (chunk, &job->demand.chunks)
        add_of_nodes(list, job, &chunk->resources, defs);
}

/* Once a job has given up nodes, what its user wrote of its size no longer holds. */
void pbs_resource_list(const struct job *job, const struct resource_defs *defs,
                       struct resources *list)
{
    static const char *const sizes[] = {SPELT_DEMAND "select", SPELT_DEMAND "nodes",
                                        SPELT_DEMAND "mem", SPELT_DEMAND "vmem"};
    if (job->run.given_up.count == 0) {
        add_asked(job, defs, list);
        return;
    }
    struct job left = *job;
    left.demand = shrunk_demand(job);
    left.spellings = (struct strings){0};
    VEC_EACH (spelling, &job->spellings)
        strings_add(&left.spellings, *spelling);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        pairs_set(&left.spellings, sizes[i], NULL);
    add_asked(&left, defs, list);
    strings_free(&left.spellings);
    VEC_FREE(&left.demand.chunks);
}

void pbs_resources_used(const struct job *job, int64_t now, struct resources *list)
{
    if (job->run.parts.count == 0)
        return;
    struct usage usage = run_usage(&job->run);
    int64_t elapsed = run_elapsed(&job->run, now);
    int64_t cpu_ms = usage.user_ms + usage.system_ms;
    put_amount(list, "cpupercent", RESOURCE_LONG, elapsed > 0 ? cpu_ms / 10 / elapsed : 0);
    put_amount(list, "cput", RESOURCE_DURATION, cpu_ms / 1000);
    put_kilobytes(list, "mem", usage.peak_mem);
    put_kilobytes(list, "vmem", usage.peak_mem); /* memory and swap, of which a job gets none */
    put_amount(list, "ncpus", RESOURCE_LONG, job_amount(job, "ncpus"));
    put_amount(list, "walltime", RESOURCE_DURATION, elapsed);
    struct resources by_hooks = {0};
    run_used_by_hooks(&job->run, &by_hooks);
    VEC_EACH (resource, &by_hooks)
        resources_put(list, *resource);
    VEC_FREE(&by_hooks);
}

void pbs_list_free(struct resources *list)
{
    VEC_EACH (resource, list)
        object_free(&resource_schema, resource);
    VEC_FREE(list);
}

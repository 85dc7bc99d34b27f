#include "core/defaults.h"

#include "core/resolve.h"

/* A queue's rules, then the server's. */
struct rules {
    const struct job_rules *level[2];
};

#define RULE(rules, list, name) first_set(rules, offsetof(struct job_rules, list), name)

static int64_t first_set(const struct rules *rules, size_t offset, const char *name)
{
    int64_t amount = UNSET;
    for (size_t i = 0; amount == UNSET && i < COUNT_OF(rules->level); i++)
        amount = resources_get((const void *)((const char *)rules->level[i] + offset), name);
    return amount;
}

static void default_cpus(const struct rules *rules, struct demand *demand)
{
    int64_t cpus = demand_chunks(demand) == 1 ? RULE(rules, resources_default, "ncpus") : UNSET;
    if (cpus == UNSET)
        cpus = RULE(rules, default_chunk, "ncpus");
    VEC_EACH (chunk, &demand->chunks)
        if (chunk->cpus == UNSET)
            chunk->cpus = MAX_OF(cpus, 1);
}

static void default_mem(const struct rules *rules, struct demand *demand)
{
    if (demand->all_mem || demand->mem_per_node || demand->mem_per_cpu)
        return;
    int64_t each = RULE(rules, default_chunk, "mem");
    int64_t whole = RULE(rules, resources_default, "mem");
    if (each == UNSET && whole != UNSET && demand_mem(demand) == 0)
        each = whole / MAX_OF(demand_chunks(demand), 1);
    VEC_EACH (chunk, &demand->chunks)
        if (chunk->mem == 0 && each != UNSET)
            chunk->mem = each;
    for (size_t i = 0; i < COUNT_OF(rules->level) && demand_mem(demand) == 0; i++)
        demand->mem_per_cpu = rules->level[i]->default_mem_per_cpu;
}

/* A job that can shrink is cut to the longest that is allowed. */
static void default_walltime(const struct rules *rules, struct job *job)
{
    int64_t longest = RULE(rules, resources_max, "walltime");
    int64_t usual = job->min_walltime ? UNSET : RULE(rules, resources_default, "walltime");
    if (job->walltime == 0)
        job->walltime = MAX_OF(usual == UNSET ? longest : usual, 0);
    if (job->min_walltime && longest != UNSET && job->walltime >= longest)
        job->walltime = MAX_OF(longest, job->min_walltime);
    job->max_walltime = job->min_walltime ? job->walltime : 0;
}

static void add_custom(const struct cluster *cluster, struct resources *list,
                       const struct resource *resource)
{
    const struct resource_def *def = resource_def_named(&cluster->resources, resource->name);
    struct resource copy;
    if ((def->built_in && def->index != RESOURCE_FEATURES) || resources_find(list, def->name))
        return;
    object_copy(&resource_schema, &copy, resource);
    resources_put(list, copy);
}

static void default_custom(const struct cluster *cluster, const struct job_rules *rules,
                           struct demand *demand)
{
    VEC_EACH (resource, &rules->default_chunk)
        VEC_EACH (chunk, &demand->chunks)
            if (!resources_find(&demand->node_resources, resource->name))
                add_custom(cluster, &chunk->resources, resource);
    VEC_EACH (resource, &rules->resources_default)
        if (!demand_find(demand, resource->name))
            add_custom(cluster, &demand->resources, resource);
    resolve_spread(cluster, demand);
}

void defaults_apply(const struct cluster *cluster, const struct queue *queue, struct job *job)
{
    const struct rules rules = {{&queue->rules, &cluster->settings.rules}};
    default_cpus(&rules, &job->demand);
    if (!job->intrudes)
        default_mem(&rules, &job->demand);
    default_walltime(&rules, job);
    for (size_t i = 0; i < COUNT_OF(rules.level); i++)
        default_custom(cluster, rules.level[i], &job->demand);
    resolve_drop_stored(cluster, job);
}

/* The resources of -l that say which nodes a job needs, as a demand and back. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/resource_table.h"
#include "cli/pbs/select.h"
#include "cli/pbs/values.h"

static bool check_mixture(const struct strings *asked, struct error *err)
{
    bool select = pairs_get(asked, "select");
    if (!select && !pairs_get(asked, "place"))
        return true;
    const char *old = pairs_get(asked, "nodes") ? "nodes" : "procs";
    if (pairs_get(asked, old))
        return FAIL_ABOUT(err, ERR_NODES_AND_SELECT, old,
                          "ask either with %s, or with select and place: nodes=2:ppn=4 is "
                          "select=2:ncpus=4:mpiprocs=4,place=scatter",
                          old);
    struct strings names = pair_names(asked, "");
    bool ok = true;
    VEC_EACH (name, &names)
        if (ok && resource_shapes_demand(*name) &&
            (chunk_takes(*name) || !job_resource_find(*name)))
            ok = FAIL_ABOUT(err, ERR_BESIDE_SELECT, *name,
                            "put it inside select, as in select=1:%s=%.80s", *name,
                            pairs_get(asked, *name));
    strings_free(&names);
    return ok &&
           (select || FAIL(err, ERR_PLACE_ALONE, "say what to place, as in select=2:ncpus=4"));
}

static bool vmem_is_mem(const struct strings *asked)
{
    return !pairs_get(asked, "mem") && !pairs_get(asked, "pmem");
}

/* Shares the job's totals among its chunks, and gives each the other job-wide resources. */
static bool spread(const struct strings *asked, struct demand *demand, struct error *err)
{
    static const char *const copied[] = {"mpiprocs", "ompthreads", "host", "vnode"};
    int64_t chunks = MAX_OF(demand_chunks(demand), 1);
    int64_t cpus = MAX_OF(resource_amount(asked, "ncpus"), resource_amount(asked, "procs"));
    int64_t mem = resource_amount(asked, vmem_is_mem(asked) ? "vmem" : "mem");
    VEC_EACH (chunk, &demand->chunks) {
        if (cpus)
            chunk->cpus = MAX_OF(chunk->cpus, (cpus + chunks - 1) / chunks);
        if (mem)
            chunk->mem = chunks == 1 ? mem : MAX_OF(mem / chunks / KIB, 1) * KIB;
        for (size_t i = 0; i < COUNT_OF(copied); i++) {
            const char *value = pairs_get(asked, copied[i]);
            if (value && !chunk_set(chunk, copied[i], value, NULL, err))
                return false;
        }
    }
    return true;
}

static bool make_chunks(const struct strings *asked, struct job *job, struct error *err)
{
    struct demand *demand = &job->demand;
    const char *select = pairs_get(asked, "select");
    const char *place = pairs_get(asked, "place");
    const char *nodes = pairs_get(asked, "nodes");
    if (select)
        return select_parse(select, demand, &job->no_effect, err) &&
               (!place || place_parse(place, demand, err));
    if (nodes)
        return nodes_parse(nodes, demand, &job->no_effect, err) && spread(asked, demand, err);
    struct chunk *chunk = objects_add(&chunk_schema, &demand->chunks);
    if (pairs_get(asked, "procs"))
        chunk->count = resource_amount(asked, "procs");
    else
        demand->max_nodes = 1;
    return spread(asked, demand, err);
}

static bool add_torque_wishes(const struct strings *asked, struct demand *demand, struct error *err)
{
    const char *feature = pairs_get(asked, "feature");
    const char *policy = pairs_get(asked, "naccesspolicy");
    return (!feature || !job_resource_find("feature") || properties_parse(feature, demand, err)) &&
           (!policy || !job_resource_find("naccesspolicy") ||
            access_policy_parse(policy, demand, err));
}

/* The server shares those of nodes among the chunks. */
static void set_custom(const struct strings *asked, struct job *job)
{
    struct strings names = pair_names(asked, "");
    VEC_EACH (name, &names)
        if (!job_resource_find(*name))
            resources_ask(&job->demand.resources, *name, pairs_get(asked, *name));
    strings_free(&names);
}

static void spell_demand(const struct strings *asked, struct job *job)
{
    struct strings names = pair_names(asked, "");
    job_drop_demand_spellings(job);
    VEC_EACH (name, &names)
        if (resource_shapes_demand(*name))
            spelling_set(&job->spellings, SPELT_DEMAND, *name, pairs_get(asked, *name));
    strings_free(&names);
}

/* Drops what -l says of the chunks and their places. The rest outlasts a change. */
static void clear_demand(const struct strings *asked, struct demand *demand)
{
    static const char *const lasting[] = {"excluded_hosts", "resources", "node_resources",
                                          "constraint"};
    struct demand kept = {.exclusive = demand->exclusive && !pairs_get(asked, "place")};
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        attr_copy(schema_find(&demand_schema, lasting[i]), &kept, demand);
    object_free(&demand_schema, demand);
    *demand = kept;
}

bool resource_demand_set(const struct strings *asked, struct job *job, struct error *err)
{
    struct demand *demand = &job->demand;
    if (!check_mixture(asked, err))
        return false;
    clear_demand(asked, demand);
    if (!make_chunks(asked, job, err) || !add_torque_wishes(asked, demand, err))
        return false;
    if (demand_mem(demand) == 0)
        demand->mem_per_cpu = resource_amount(asked, "pmem");
    else if (pairs_get(asked, "pmem"))
        no_effect_add(&job->no_effect, "-l", "pmem");
    if (pairs_get(asked, "vmem") && !vmem_is_mem(asked))
        no_effect_add(&job->no_effect, "-l", "vmem");
    spell_demand(asked, job);
    set_custom(asked, job);
    return true;
}

static void recall(const struct job *job, const char *name,
                   void (*format)(const struct demand *, struct buf *), struct strings *list)
{
    struct buf derived = {0};
    format(&job->demand, &derived);
    pairs_set(list, name, text_or(pbs_spelling(job, name), buf_text(&derived)));
    buf_free(&derived);
}

static void recall_total(const char *name, int64_t total, struct strings *list)
{
    if (total)
        strings_give(list, text_format("%s=%" PRId64, name, total));
}

/* The job's present demand as resources, in the notation that the change is written in. */
static void recall_demand(const struct strings *asked, const struct job *job, struct strings *list)
{
    bool to_nodes = pairs_get(asked, "nodes") || pairs_get(asked, "procs");
    bool to_select = pairs_get(asked, "select") || pairs_get(asked, "place");
    struct strings names = pair_names(&job->spellings, SPELT_DEMAND);
    VEC_EACH (name, &names) {
        const struct job_resource *row = job_resource_find(*name);
        bool survives = !row || row->form.type == ATTR_SIZE || !to_nodes;
        if (survives && !to_select && resource_shapes_demand(*name))
            pairs_set(list, *name, pbs_spelling(job, *name));
    }
    strings_free(&names);
    if (to_nodes || list->count)
        return;
    if (to_select || demand_chunks(&job->demand) > 1) {
        recall(job, "select", pbs_select, list);
        recall(job, "place", pbs_place, list);
    } else {
        recall_total("ncpus", demand_cpus(&job->demand), list);
        recall_total(
            "mem",
            pairs_get(asked, "pmem") || pairs_get(asked, "vmem") ? 0 : demand_mem(&job->demand),
            list);
    }
}

bool resource_demand_alter(const struct strings *asked, struct job *job, struct error *err)
{
    struct strings merged = {0};
    bool reshaped = false;
    recall_demand(asked, job, &merged);
    struct strings names = pair_names(asked, "");
    VEC_EACH (name, &names) {
        if (resource_shapes_demand(*name)) {
            pairs_set(&merged, *name, pairs_get(asked, *name));
            reshaped = true;
        }
    }
    strings_free(&names);
    bool ok = !pairs_get(asked, "ncpus") || pairs_get(asked, "nodes") ||
              !pairs_get(&merged, "nodes") ||
              FAIL_ABOUT(err, ERR_BAD_VALUE, "Resource_List.ncpus",
                         "this job's CPUs come from nodes=N:ppn=M: change that instead");
    ok = ok && (!reshaped || resource_demand_set(&merged, job, err));
    set_custom(asked, job);
    strings_free(&merged);
    return ok;
}

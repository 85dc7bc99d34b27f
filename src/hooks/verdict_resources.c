/* A verdict's changes to Resource_List. What it does not touch keeps its meaning, so a job from
 * sbatch is reshaped in PBS's terms only if the hook sets select, place or nodes. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/pbs/record.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/select.h"
#include "cli/pbs/site.h"
#include "cli/pbs/values.h"
#include "hooks/verdict.h"
#include "model/gpu.h"
#include "notation/pbs_job.h"

struct change {
    struct job *job;
    struct strings asked;
    bool respelt; /* something that shaped the demand was unset */
};

static void unspell(struct job *job, const char *prefix, const char *name)
{
    char *key = text_format("%s%s", prefix, name);
    pairs_set(&job->spellings, key, NULL);
    free(key);
}

static void spell_count(struct job *job, const char *name, int64_t count)
{
    unspell(job, SPELT_DEMAND, name);
    strings_give(&job->spellings, text_format(SPELT_DEMAND "%s=%" PRId64, name, count));
}

/* Removes those of every type. */
static void remove_typed_gpus(struct resources *list, struct strings *removed)
{
    for (size_t i = list->count; i-- > 0;) {
        if (!gpu_resource_type(list->items[i].name))
            continue;
        strings_add(removed, list->items[i].name);
        resources_remove(list, removed->items[removed->count - 1]);
    }
}

/* A Slurm job's types and total would each overrule a new count. Returns the types' resources. */
static struct strings drop_gpu_wishes(struct demand *demand)
{
    struct strings typed = {0};
    remove_typed_gpus(&demand->node_resources, &typed);
    VEC_EACH (chunk, &demand->chunks)
        remove_typed_gpus(&chunk->resources, &typed);
    demand->gpus = 0;
    return typed;
}

static void drop_gpus(struct demand *demand)
{
    struct strings typed = drop_gpu_wishes(demand);
    demand->cpus_per_gpu = demand->mem_per_gpu = 0;
    strings_free(&typed);
}

static void unset(struct stage *stage, struct change *change, const char *name)
{
    static const char *const attributes[] = {"walltime", "min_walltime", "soft_walltime", "qos"};
    struct job *job = change->job;
    const struct resource_def *def = resource_def_named(&stage->input->resources, name);
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (text_equal(name, attributes[i]))
            attr_reset(schema_find(&job_schema, name), job);
    if (job->dialect == DIALECT_SLURM && text_equal(name, "mem"))
        job->demand.mem_per_node = job->demand.mem_per_cpu = 0;
    if (job->dialect == DIALECT_SLURM && text_equal(name, GPUS))
        drop_gpus(&job->demand);
    change->respelt |= pbs_spelling(job, name) != NULL;
    unspell(job, SPELT_DEMAND, name);
    unspell(job, SPELT_RESOURCE, name);
    resources_remove(&job->demand.resources, name);
    resources_remove(&job->demand.node_resources, name);
    if (job->dialect == DIALECT_SLURM)
        VEC_EACH (chunk, &job->demand.chunks)
            resources_remove(&chunk->resources, name);
    if (def && stored_values_have(&job->values, def))
        resources_ask(&job->demand.resources, name, "");
}

/* Follows a new share of ngpus. The job keeps its type if it has just one, and --gpus stays a
 * total for as long as the server has not chosen the number of nodes. */
static void fit_gpus(struct job *job, const struct resource_def *def, int64_t total)
{
    struct demand *demand = &job->demand;
    if (total == 0) {
        drop_gpus(demand);
        return;
    }
    bool is_total = demand->gpus && !job->id;
    struct strings typed = drop_gpu_wishes(demand);
    if (is_total)
        resources_set_amount(&demand->node_resources, def, demand->gpus = total);
    if (typed.count == 1)
        resources_set_amount(&demand->node_resources,
                             &(struct resource_def){typed.items[0], def->type},
                             resources_get(&demand->node_resources, GPUS));
    strings_free(&typed);
}

/* A Slurm job has no totals, but amounts for each node. */
static bool set_for_each_node(struct job *job, const struct resource_def *def, const char *text,
                              struct error *err)
{
    struct demand *demand = &job->demand;
    int64_t nodes = MAX_OF(demand_nodes(demand), 1);
    struct resource total = {0};
    if (!resource_parse(def, text, &total, err))
        return false;
    VEC_EACH (chunk, &demand->chunks)
        resources_remove(&chunk->resources, def->name);
    if (def->flag & RESOURCE_COUNTED) {
        resources_set_amount(&demand->node_resources, def, (total.amount + nodes - 1) / nodes);
        if (total.amount == 0)
            resources_remove(&demand->node_resources, def->name);
        if (text_equal(def->name, GPUS))
            fit_gpus(job, def, total.amount);
    } else {
        resources_ask(&demand->node_resources, def->name, text);
    }
    object_free(&resource_schema, &total);
    return true;
}

static bool set_slurm_total(struct job *job, const char *name, const char *text, struct error *err)
{
    struct demand *demand = &job->demand;
    int64_t total;
    bool is_mem = text_equal(name, "mem");
    int64_t shares = MAX_OF(is_mem ? demand_nodes(demand) : demand_chunks(demand), 1);
    if (!(is_mem ? size_parse(text, 1, &total) : number_parse(text, &total)) || total < 1 ||
        total > (is_mem ? MOST_MEM : MOST_CHUNKS))
        return FAIL(err, ERR_BAD_VALUE, "'%.80s' is no amount of it", text);
    int64_t each = (total + shares - 1) / shares;
    if (is_mem) {
        demand->mem_per_node = (each + MIB - 1) / MIB * MIB;
        demand->mem_per_cpu = 0;
        demand->all_mem = false;
        return true;
    }
    VEC_EACH (chunk, &demand->chunks)
        chunk->cpus = each;
    spell_count(job, "cpus-per-task", each);
    return true;
}

static bool ask_built_in(struct strings *asked, const char *name, const char *text,
                         struct error *err)
{
    struct buf pair = {0};
    buf_printf(&pair, "%s=", name);
    for (const char *c = text; *c; c++) {
        if (strchr(",'\"", *c))
            buf_add_char(&pair, '\\');
        buf_add_char(&pair, *c);
    }
    bool ok = resource_list_add(asked, pair.data, err);
    buf_free(&pair);
    return ok;
}

static bool set(struct stage *stage, struct change *change, const char *name, const char *text,
                struct error *err)
{
    struct job *job = change->job;
    bool slurm = job->dialect == DIALECT_SLURM && !pbs_spelling(job, "select");
    if (slurm && (text_equal(name, "mem") || text_equal(name, "ncpus")))
        return set_slurm_total(job, name, text, err);
    if (resource_is_built_in(name))
        return ask_built_in(&change->asked, name, text, err);
    const struct resource_def *def = site_resource(name, err);
    if (!def && !stage->input->node)
        return FAIL(err, ERR_UNKNOWN_RESOURCE, "it is not defined: see qmgr's 'create resource'");
    if (def && slurm && def->flag & RESOURCE_HOST)
        return set_for_each_node(job, def, text, err);
    if (def && def->type != RESOURCE_STRING && !site_check_value(def, text, err))
        return false;
    if (def && def->flag & RESOURCE_HOST)
        pairs_set(&change->asked, name, text);
    else
        resources_ask(&job->demand.resources, name, text);
    return true;
}

static bool take(struct stage *stage, struct change *change, const char *name, json_t *value,
                 json_t *shown, struct error *err)
{
    char *text;
    if (!verdict_text(name, value, &text, err))
        return false;
    char *before = shown ? record_value_text(shown) : NULL;
    bool ok = true;
    if (!text)
        unset(stage, change, name);
    else if (!text_equal(text, before))
        ok = set(stage, change, name, text, err);
    if (!text || !text_equal(text, before))
        verdict_note(stage, "Resource_List", name, text);
    if (!ok)
        error_prefix(err, "Resource_List.%.80s: ", name);
    free(before);
    free(text);
    return ok;
}

/* A new select stands in for all the older ways to ask for the same things. */
static void drop_what_select_replaces(struct job *job)
{
    struct strings names = pair_names(&job->spellings, SPELT_DEMAND);
    VEC_EACH (name, &names)
        resources_remove(&job->demand.resources, *name);
    strings_free(&names);
}

/* A Slurm job shows totals beside its select, so a hook for PBS may complete both forms. */
static void prefer_select(struct stage *stage, struct change *change)
{
    static const char *const names[] = {"mpiprocs", "ompthreads"};
    if (change->job->dialect != DIALECT_SLURM ||
        !(pairs_get(&change->asked, "select") || pbs_spelling(change->job, "select")))
        return;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!pairs_get(&change->asked, names[i]))
            continue;
        char *note = text_format("Resource_List.%s is left out, since select is set", names[i]);
        stage_log(stage, note);
        pairs_set(&change->asked, names[i], NULL);
        free(note);
    }
}

/* What is left of the job's own words, with the hook's over them. */
static bool rebuild(struct change *change, struct context *context, struct error *err)
{
    struct job *job = change->job;
    struct strings names = pair_names(&job->spellings, SPELT_DEMAND);
    struct context unused;
    object_init(&context_schema, &unused);
    VEC_EACH (name, &names)
        if (!pairs_get(&change->asked, *name) &&
            (!pairs_get(&change->asked, "select") || text_equal(*name, "place")))
            pairs_set(&change->asked, *name, pbs_spelling(job, *name));
    bool ok = resource_list_submit(&change->asked, job, context ? context : &unused, err);
    object_free(&context_schema, &unused);
    strings_free(&names);
    return ok;
}

/* A script from sbatch still needs SLURM_NTASKS and SLURM_CPUS_PER_TASK in its new shape. */
static bool alter(struct change *change, struct error *err)
{
    struct job *job = change->job;
    bool has_tasks = pbs_spelling(job, "ntasks") || pbs_spelling(job, "ntasks-per-node");
    bool has_cpus = pbs_spelling(job, "cpus-per-task");
    if (!resource_list_alter(&change->asked, job, err))
        return false;
    if (has_tasks && pbs_spelling(job, "select"))
        spell_count(job, "ntasks", demand_chunks(&job->demand));
    if (has_cpus && pbs_spelling(job, "select"))
        spell_count(job, "cpus-per-task", MAX_OF(job->demand.chunks.items[0].cpus, 1));
    return true;
}

bool verdict_resources(struct stage *stage, json_t *changes, json_t *shown, struct job *job,
                       struct context *context, struct error *err)
{
    struct change change = {job};
    const char *name;
    json_t *value;
    bool ok = verdict_is_object("Resource_List", changes, err);
    json_object_foreach (changes, name, value)
        ok = ok && take(stage, &change, name, value, json_object_get(shown, name), err);
    prefer_select(stage, &change);
    bool selects = pairs_get(&change.asked, "select");
    bool only_places =
        pairs_get(&change.asked, "place") && !selects && !pbs_spelling(job, "select");
    if (selects)
        drop_what_select_replaces(job);
    if (job->dialect == DIALECT_PBS && !only_places &&
        (change.respelt || (context && change.asked.count)))
        ok = ok && rebuild(&change, context, err);
    else if (change.asked.count)
        ok = ok && alter(&change, err);
    if (selects)
        VEC_EACH (chunk, &job->demand.chunks)
            VEC_EACH (resource, &chunk->resources)
                resources_remove(&job->demand.node_resources, resource->name);
    strings_free(&change.asked);
    return ok;
}

#include "cli/pbs/resource_list.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

#include "base/units.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/select.h"
#include "cli/pbs/site.h"
#include "cli/pbs/stored_values.h"
#include "cli/pbs/values.h"
#include "model/value.h"

enum use {
    USE_DEMAND,
    USE_ATTRIBUTE, /* the job's attribute of the same name */
    USE_WALLTIME,  /* the walltime, which may shrink */
    USE_LIMIT,     /* a limit on each process */
    USE_NONE,
};

#define NUMBER(text, kind, least, most) \
    { \
        .name = (text), .type = ATTR_##kind, .min = (least), .max = (most) \
    }
#define WORDS(text) \
    { \
        .name = (text), .type = ATTR_TEXT \
    }

static const struct job_resource {
    struct attr form;
    enum use use;
    int limit;
} resources[] = {
    {WORDS("select"), USE_DEMAND},
    {WORDS("place"), USE_DEMAND},
    {WORDS("nodes"), USE_DEMAND},
    {NUMBER("procs", INT, 1, MOST_CHUNKS), USE_DEMAND},
    {NUMBER("ncpus", INT, 1, MOST_CHUNKS), USE_DEMAND},
    {NUMBER("mem", SIZE, 0, MOST_MEM), USE_DEMAND},
    {NUMBER("pmem", SIZE, 0, MOST_MEM_PER_CPU), USE_DEMAND},
    {NUMBER("mpiprocs", INT, 0, MOST_NODE_CPUS), USE_DEMAND},
    {NUMBER("ompthreads", INT, 0, MOST_NODE_CPUS), USE_DEMAND},
    {WORDS("host"), USE_DEMAND},
    {WORDS("vnode"), USE_DEMAND},
    {NUMBER("walltime", DURATION, 0, MOST_SECONDS), USE_ATTRIBUTE},
    {NUMBER("min_walltime", DURATION, 0, MOST_SECONDS), USE_ATTRIBUTE},
    {NUMBER("soft_walltime", DURATION, 0, MOST_SECONDS), USE_ATTRIBUTE},
    {NUMBER("max_walltime", DURATION, 0, MOST_SECONDS), USE_WALLTIME},
    {WORDS("qos"), USE_ATTRIBUTE},
    {WORDS("preempt_targets"), USE_ATTRIBUTE},
    {NUMBER("pvmem", SIZE, 0, MOST_MEM), USE_LIMIT, RLIMIT_AS},
    {NUMBER("file", SIZE, 0, MOST_MEM), USE_LIMIT, RLIMIT_FSIZE},
    {NUMBER("pcput", DURATION, 0, MOST_SECONDS), USE_LIMIT, RLIMIT_CPU},
    {NUMBER("vmem", SIZE, 0, MOST_MEM), USE_NONE},
    {NUMBER("cput", DURATION, 0, MOST_SECONDS), USE_NONE},
    {NUMBER("nice", INT, -20, 20), USE_NONE},
    {WORDS("arch"), USE_NONE},
    {WORDS("software"), USE_NONE},
};

#define EACH_RESOURCE(row) \
    for (const struct job_resource *(row) = resources; (row) < resources + COUNT_OF(resources); \
         (row)++)

static const struct job_resource *find_resource(const char *name)
{
    EACH_RESOURCE (row)
        if (strcasecmp(row->form.name, name) == 0)
            return row;
    return NULL;
}

bool resource_is_built_in(const char *name)
{
    return find_resource(name) || text_equal(name, "nodect");
}

static bool check_custom(const char *name, const char *value, struct error *err)
{
    const struct resource_def *def = site_resource(name, err);
    struct suggestion near = {.word = name};
    if (def || err->code != ERR_UNKNOWN_RESOURCE)
        return def && value_size_check(name, strlen(value), err) &&
               site_check_value(def, value, err);
    EACH_RESOURCE (row)
        suggestion_offer(&near, row->form.name);
    site_offer_resources(&near);
    return FAIL(
        err, ERR_UNKNOWN_RESOURCE, "there is no resource '%.80s' here: try %s", name,
        text_or(near.best,
                "select, place, walltime, ncpus, mem, nodes, or one from qmgr -c 'list resource'"));
}

/* Whether it describes chunks. A site's resource does if nodes offer it. */
static bool shapes_demand(const char *name)
{
    const struct job_resource *row = find_resource(name);
    return row ? row->use == USE_DEMAND : site_resource_has(name, RESOURCE_HOST);
}

static bool check_value(const struct attr *form, const char *value, struct error *err)
{
    int64_t number;
    if (form->type != ATTR_TEXT)
        return scalar_parse(form, value, &number, err);
    struct demand demand = {0};
    struct strings no_effect = {0};
    bool ok = *value || FAIL(err, ERR_BAD_VALUE, "%s needs a value after =", form->name);
    if (ok && text_equal(form->name, "select"))
        ok = select_parse(value, &demand, &no_effect, err);
    else if (ok && text_equal(form->name, "nodes"))
        ok = nodes_parse(value, &demand, err);
    else if (ok && text_equal(form->name, "place"))
        ok = place_parse(value, &demand, err);
    object_free(&demand_schema, &demand);
    strings_free(&no_effect);
    return ok;
}

static bool add_value(struct strings *asked, const char *name, const char *value, struct error *err)
{
    const struct job_resource *resource = find_resource(name);
    if (resource ? check_value(&resource->form, value, err) : check_custom(name, value, err)) {
        pairs_set(asked, resource ? resource->form.name : name, value);
        return true;
    }
    /* PBS names a chunk's resource, or nothing, for a mistake inside select. */
    if (!resource || (err->code == ERR_BAD_VALUE && !text_equal(resource->form.name, "select")))
        snprintf(err->subject, sizeof err->subject, SPELT_RESOURCE "%.80s", name);
    return false;
}

/* NAME=VALUE, or NAME@=FILE. */
static bool add_one(struct strings *asked, char *pair, struct error *err)
{
    const char *value = text_or(pair_cut(pair), "");
    char *at = strchr(pair, '@');
    if (!at || at[1])
        return add_value(asked, torque_resource_name(pair), value, err);
    struct buf contents = {0};
    *at = '\0';
    bool ok = value_file_read(pair, value, &contents, err) &&
              add_value(asked, pair, buf_text(&contents), err);
    buf_free(&contents);
    return ok;
}

bool resource_list_add(struct strings *asked, const char *text, struct error *err)
{
    struct strings pairs = {0};
    bool ok = list_split(text, ",", &pairs, err) &&
              (pairs.count || FAIL(err, ERR_USAGE, "name a resource and its value"));
    VEC_EACH (pair, &pairs)
        ok = ok && add_one(asked, *pair, err);
    strings_free(&pairs);
    return ok;
}

/* The value of a numeric resource, which has been checked; 0 if it was not asked for. */
static int64_t amount_of(const struct strings *asked, const char *name)
{
    struct error unused;
    const char *value = pairs_get(asked, name);
    const struct job_resource *resource = find_resource(name);
    int64_t amount = 0;
    if (value && resource)
        scalar_parse(&resource->form, value, &amount, &unused);
    return amount;
}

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
        if (ok && shapes_demand(*name) && (chunk_takes(*name) || !find_resource(*name)))
            ok = FAIL_ABOUT(err, ERR_BESIDE_SELECT, *name,
                            "put it inside select, as in select=1:%s=%.80s", *name,
                            pairs_get(asked, *name));
    strings_free(&names);
    return ok &&
           (select || FAIL(err, ERR_PLACE_ALONE, "say what to place, as in select=2:ncpus=4"));
}

/* Shares the job's totals among its chunks, and gives each the other job-wide resources. */
static bool spread(const struct strings *asked, struct demand *demand, struct error *err)
{
    static const char *const copied[] = {"mpiprocs", "ompthreads", "host", "vnode"};
    int64_t chunks = MAX_OF(demand_chunks(demand), 1);
    int64_t cpus = MAX_OF(amount_of(asked, "ncpus"), amount_of(asked, "procs"));
    int64_t mem = amount_of(asked, "mem");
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
        return nodes_parse(nodes, demand, err) && spread(asked, demand, err);
    struct chunk *chunk = objects_add(&chunk_schema, &demand->chunks);
    if (pairs_get(asked, "procs"))
        chunk->count = amount_of(asked, "procs");
    else
        demand->max_nodes = 1;
    return spread(asked, demand, err);
}

static void spell(struct job *job, const char *prefix, const char *name, const char *value)
{
    char *key = text_format("%s%s", prefix, name);
    pairs_set(&job->spellings, key, value);
    free(key);
}

/* The server shares those of nodes among the chunks. */
static void set_custom(const struct strings *asked, struct job *job)
{
    struct strings names = pair_names(asked, "");
    VEC_EACH (name, &names)
        if (!find_resource(*name))
            resources_ask(&job->demand.resources, *name, pairs_get(asked, *name));
    strings_free(&names);
}

static void spell_demand(const struct strings *asked, struct job *job)
{
    struct strings names = pair_names(asked, "");
    job_drop_demand_spellings(job);
    VEC_EACH (name, &names)
        if (shapes_demand(*name))
            spell(job, SPELT_DEMAND, *name, pairs_get(asked, *name));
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

static bool set_demand(const struct strings *asked, struct job *job, struct error *err)
{
    struct demand *demand = &job->demand;
    if (!check_mixture(asked, err))
        return false;
    clear_demand(asked, demand);
    if (!make_chunks(asked, job, err))
        return false;
    if (demand_mem(demand) == 0)
        demand->mem_per_cpu = amount_of(asked, "pmem");
    else if (pairs_get(asked, "pmem"))
        no_effect_add(&job->no_effect, "-l", "pmem");
    spell_demand(asked, job);
    set_custom(asked, job);
    return true;
}

static void set_limit(struct process_limits *limits, int resource, int64_t amount)
{
    for (size_t i = limits->count; i-- > 0;)
        if (limits->items[i].resource == resource)
            VEC_REMOVE(limits, i);
    *VEC_ADD(limits) = (struct process_limit){resource, amount, amount};
}

static bool set_max_walltime(const struct strings *asked, struct job *job, struct error *err)
{
    if (!pairs_get(asked, "max_walltime"))
        return true;
    if (!job->min_walltime || pairs_get(asked, "walltime"))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, SPELT_RESOURCE "max_walltime",
                          "give either walltime, or min_walltime with max_walltime");
    job->walltime = amount_of(asked, "max_walltime");
    return true;
}

/* With no context, the job has been submitted already. */
static bool set_others(const struct strings *asked, struct job *job, struct context *context,
                       struct error *err)
{
    EACH_RESOURCE (row) {
        const char *name = row->form.name;
        const char *value = pairs_get(asked, name);
        if (!value || row->use == USE_DEMAND || row->use == USE_WALLTIME)
            continue;
        if (row->use == USE_ATTRIBUTE) {
            const struct attr *attr = schema_find(&job_schema, name);
            void *field = attr_field(attr, job);
            if (attr->type == ATTR_STRINGS) {
                strings_free(field);
                strings_split(field, value, ",");
            } else if (attr->type == ATTR_TEXT) {
                text_set(field, value);
            } else {
                *(int64_t *)field = amount_of(asked, name);
            }
            continue;
        }
        if (row->use != USE_NONE && !context)
            return FAIL_ABOUT(err, ERR_READ_ONLY, name,
                              "%s is fixed when the job is submitted: submit it again", name);
        if (row->use == USE_NONE)
            no_effect_add(&job->no_effect, "-l", name);
        else if (amount_of(asked, name))
            set_limit(&context->limits, row->limit, amount_of(asked, name));
        spell(job, SPELT_RESOURCE, name, value);
    }
    return set_max_walltime(asked, job, err);
}

bool resource_list_submit(const struct strings *asked, struct job *job, struct context *context,
                          struct error *err)
{
    return set_demand(asked, job, err) && set_others(asked, job, context, err);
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
        const struct job_resource *row = find_resource(*name);
        bool survives = !row || row->form.type == ATTR_SIZE || !to_nodes;
        if (survives && !to_select && shapes_demand(*name))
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
        recall_total("mem", pairs_get(asked, "pmem") ? 0 : demand_mem(&job->demand), list);
    }
}

bool resource_list_alter(const struct strings *asked, struct job *job, struct error *err)
{
    struct strings merged = {0};
    bool reshaped = false;
    recall_demand(asked, job, &merged);
    struct strings names = pair_names(asked, "");
    VEC_EACH (name, &names) {
        if (shapes_demand(*name)) {
            pairs_set(&merged, *name, pairs_get(asked, *name));
            reshaped = true;
        }
    }
    strings_free(&names);
    bool ok = !pairs_get(asked, "ncpus") || pairs_get(asked, "nodes") ||
              !pairs_get(&merged, "nodes") ||
              FAIL_ABOUT(err, ERR_BAD_VALUE, "Resource_List.ncpus",
                         "this job's CPUs come from nodes=N:ppn=M: change that instead");
    ok = ok && (!reshaped || set_demand(&merged, job, err)) && set_others(asked, job, NULL, err);
    set_custom(asked, job);
    strings_free(&merged);
    return ok;
}

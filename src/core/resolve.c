#include "core/resolve.h"

#include <string.h>

#include "base/hostlist.h"
#include "core/gpu_demand.h"
#include "core/nodes.h"
#include "sched/constraint.h"

struct resolution {
    const struct cluster *cluster;
    bool is_operator;
    const struct demand *before;
    struct error *err;
};

static bool resolve_one(const struct resolution *r, const struct resource *given,
                        enum resource_level level, struct resource *parsed)
{
    const struct resource_def *def =
        resource_def_find(&r->cluster->resources, given->name, level, r->err);
    if (!def) {
        gpu_demand_reword(r->cluster, given->name, r->err);
        return false;
    }
    if (def->built_in && def->index != RESOURCE_FEATURES)
        return FAIL_ABOUT(r->err, ERR_MISPLACED_RESOURCE, def->name,
                          "%s has an option of its own: use that", def->name);
    if (!record_value_check(def->name, text_or(given->text, ""), r->err) ||
        !resource_parse(def, text_or(given->text, ""), parsed, r->err))
        return false;
    const struct resource *old = r->before ? demand_find(r->before, def->name) : NULL;
    if ((old && text_equal(old->text, parsed->text)) ||
        resource_def_permits(def, r->is_operator, r->err))
        return true;
    object_free(&resource_schema, parsed);
    return false;
}

static bool resolve_list(const struct resolution *r, struct resources *list,
                         enum resource_level level)
{
    struct resources given = *list;
    bool ok = true;
    *list = (struct resources){0};
    VEC_EACH (resource, &given) {
        struct resource parsed;
        ok = ok && resolve_one(r, resource, level, &parsed);
        if (ok)
            resources_put(list, parsed);
        object_free(&resource_schema, resource);
    }
    VEC_FREE(&given);
    return ok;
}

static void put_copy(struct resources *list, const struct resource *resource)
{
    struct resource copy;
    object_copy(&resource_schema, &copy, resource);
    resources_put(list, copy);
}

/* A user who alters a job has not seen these, and so could not send them back. */
static void keep_hidden(const struct resolution *r, struct demand *demand)
{
    VEC_EACH (def, &r->cluster->resources) {
        const struct resource *old = demand_find(r->before, def->name);
        if (!old || !(def->flag & RESOURCE_INVISIBLE) || demand_find(demand, def->name))
            continue;
        if (resources_find(&r->before->resources, def->name))
            put_copy(&demand->resources, old);
        else if (resources_find(&r->before->node_resources, def->name))
            put_copy(&demand->node_resources, old);
        else
            VEC_EACH (chunk, &demand->chunks)
                put_copy(&chunk->resources, old);
    }
}

void resolve_spread(const struct cluster *cluster, struct demand *demand)
{
    int64_t chunks = MAX_OF(demand_chunks(demand), 1);
    for (size_t i = demand->resources.count; i-- > 0;) {
        const struct resource *whole = &demand->resources.items[i];
        const struct resource_def *def = resource_def_named(&cluster->resources, whole->name);
        if (!def || !(def->flag & RESOURCE_HOST))
            continue;
        VEC_EACH (chunk, &demand->chunks) {
            if (def->flag & RESOURCE_EACH_NODE)
                resources_set_amount(&chunk->resources, def, (whole->amount + chunks - 1) / chunks);
            else
                put_copy(&chunk->resources, whole);
        }
        resources_remove(&demand->resources, def->name);
    }
    gpu_demand_count_types(cluster, demand);
}

/* Amounts add up. Of differing strings, the first chunk's stays. */
static void gather(const struct resource_def *def, struct demand *demand)
{
    const struct resource *first = demand_find(demand, def->name);
    if (first && resource_type_is_number(def->type))
        resources_set_amount(&demand->resources, def, demand_amount(demand, def->name));
    else if (first)
        put_copy(&demand->resources, first);
    resources_remove(&demand->node_resources, def->name);
    VEC_EACH (chunk, &demand->chunks)
        resources_remove(&chunk->resources, def->name);
}

void resolve_relevel(const struct cluster *cluster, const struct resource_def *def,
                     struct demand *demand)
{
    if (def->flag & RESOURCE_HOST)
        resolve_spread(cluster, demand);
    else
        gather(def, demand);
}

void resolve_drop_stored(const struct cluster *cluster, struct job *job)
{
    struct resources *list = &job->demand.resources;
    for (size_t i = job->values.set ? list->count : 0; i-- > 0;) {
        const struct resource_def *def =
            resource_def_named(&cluster->resources, list->items[i].name);
        if (def && stored_values_have(&job->values, def))
            resources_remove(list, def->name);
    }
}

static bool check_totals(const struct cluster *cluster, const struct job *job, struct error *err)
{
    size_t count = (size_t)spans_size(&job->values.defs);
    size_t stored = 0;
    VEC_EACH (def, &cluster->resources) {
        bool in_record = !def->built_in && demand_find(&job->demand, def->name);
        if (in_record && stored_values_have(&job->values, def))
            return FAIL_ABOUT(
                err, ERR_READ_ONLY, def->name,
                "%s is stored apart: change it with qalter, one job or task at a time", def->name);
        count += in_record;
        stored += resource_def_is_storable(def) && stored_values_have(&job->values, def);
    }
    if (stored < (size_t)spans_size(&job->values.defs))
        return FAIL(err, ERR_BUSY, "a resource was redefined as its value came in: try again");
    return values_total_check(count, (size_t)job->values.bytes, err);
}

bool resolve_values(const struct cluster *cluster, const struct stored_values *asked,
                    struct job *job, struct error *err)
{
    if (asked->given && !text_equal(asked->replaces, job->values.set))
        return FAIL(err, ERR_BUSY,
                    "the job's stored values are not those that this change began from: "
                    "repeat it, for this job or task alone");
    struct job trial = *job;
    if (asked->given)
        trial.values = (struct stored_values){asked->set, asked->defs, asked->bytes};
    if (!check_totals(cluster, &trial, err))
        return false;
    if (asked->given) {
        object_free(&stored_values_schema, &job->values);
        object_copy(&stored_values_schema, &job->values, &trial.values);
    }
    return true;
}

static bool check_hosts(const struct cluster *cluster, struct strings *hosts, struct error *err)
{
    hostlist_sort_unique(hosts);
    VEC_EACH (host, hosts)
        if (!node_check_known(cluster, *host, err))
            return false;
    return true;
}

static bool check_host_lists(const struct cluster *cluster, struct demand *demand,
                             struct error *err)
{
    if (!check_hosts(cluster, &demand->required_hosts, err) ||
        !check_hosts(cluster, &demand->excluded_hosts, err))
        return false;
    VEC_EACH (host, &demand->required_hosts)
        if (hostlist_sorted_has(&demand->excluded_hosts, *host))
            return FAIL_ABOUT(err, ERR_UNKNOWN_NODE, *host,
                              "%s is both required and excluded: drop it from one list", *host);
    return true;
}

static bool check_constraint(const char *constraint, struct error *err)
{
    struct strings names = {0};
    bool ok = !constraint || constraint_check(constraint, &names, err);
    strings_free(&names);
    return ok;
}

bool resolve_demand(const struct cluster *cluster, struct demand *demand, bool is_operator,
                    const struct demand *before, struct error *err)
{
    const struct resolution r = {cluster, is_operator, before, err};
    bool ok = resolve_list(&r, &demand->resources, RESOURCE_OF_JOB) &&
              resolve_list(&r, &demand->node_resources, RESOURCE_OF_NODE);
    VEC_EACH (chunk, &demand->chunks)
        ok = ok && resolve_list(&r, &chunk->resources, RESOURCE_OF_NODE);
    if (!ok)
        return false;
    if (before && !is_operator)
        keep_hidden(&r, demand);
    resolve_spread(cluster, demand);
    return check_host_lists(cluster, demand, err) && check_constraint(demand->constraint, err) &&
           gpu_demand_resolve(cluster, demand, before, err) &&
           (!demand->group ||
            resource_def_find(&cluster->resources, demand->group, RESOURCE_OF_NODE, err));
}

static bool some_node_has(const struct cluster *cluster, const char *feature)
{
    VEC_EACH (node, &cluster->nodes)
        if (constraint_holds(feature,
                             resources_find(&(*node)->node.resources_available, "features")))
            return true;
    return false;
}

bool resolve_features(const struct cluster *cluster, const struct demand *demand, struct error *err)
{
    struct strings names = {0};
    bool ok = !demand->constraint || constraint_check(demand->constraint, &names, err);
    VEC_EACH (name, &names)
        if (ok && !some_node_has(cluster, *name))
            ok =
                FAIL_ABOUT(err, ERR_UNKNOWN_FEATURE, *name,
                           "no node has the feature '%.80s': ask for one that a node lists", *name);
    strings_free(&names);
    return ok;
}

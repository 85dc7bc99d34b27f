/* Defining resources. */

#include <ctype.h>
#include <string.h>

#include "core/configure.h"
#include "core/jobs.h"
#include "core/nodes.h"

/* Changing any of these would change what a job that uses the resource holds. */
enum { PLACING_FLAGS = RESOURCE_HOST | RESOURCE_COUNTED };

struct resource_def *resource_add(struct core *core, const struct resource_def *def)
{
    struct resource_def *added = resource_defs_add(&core->cluster.resources, def);
    added->index = core->cluster.next_resource++;
    return added;
}

static void *find_resource(struct core *core, const char *name)
{
    return (void *)resource_def_named(&core->cluster.resources, name);
}

static bool name_is_valid(const char *name)
{
    const char *c = name;
    while (isalnum((unsigned char)*c) || *c == '_' || *c == '-')
        c++;
    return !resource_name_is_taken(name) && isalpha((unsigned char)*name) && !*c &&
           c - name <= CONFIG_NAME_LIMIT;
}

/* Whether a list of the rules names it; and with `remove`, no longer. */
static bool find_in_rules(struct job_rules *rules, const char *name, bool remove)
{
    struct resources *lists[] = {&rules->resources_max, &rules->resources_min,
                                 &rules->default_chunk, &rules->resources_default,
                                 &rules->resources_available};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        found = found || resources_find(lists[i], name);
        if (remove)
            resources_remove(lists[i], name);
    }
    return found;
}

static bool is_set_anywhere(const struct cluster *cluster, const char *name)
{
    bool found = find_in_rules((struct job_rules *)&cluster->settings.rules, name, false);
    VEC_EACH (queue, &cluster->queues)
        found = found || find_in_rules(&(*queue)->queue.rules, name, false);
    VEC_EACH (node, &cluster->nodes)
        found = found || resources_find(&(*node)->node.resources_available, name);
    return found;
}

static bool check_unused(const struct core *core, const char *name, struct error *err)
{
    const char *formula = core->cluster.settings.job_sort_formula;
    EACH_JOB (job, core) {
        const struct demand *demand = &job->job.demand;
        if (job->queue && (demand_find(demand, name) || text_equal(demand->group, name)))
            return FAIL_ABOUT(err, ERR_BUSY, "job", "jobs use %s: let them finish first", name);
    }
    if (formula && strstr(formula, name))
        return FAIL(err, ERR_BUSY, "job_sort_formula uses %s: change that first", name);
    return true;
}

static bool check_resource(const struct core *core, const void *old, const void *draft,
                           struct error *err)
{
    const struct resource_def *before = old;
    const struct resource_def *def = draft;
    if (before && before->built_in)
        return FAIL(err, ERR_UNSUPPORTED, "%s is built in, and cannot be changed", before->name);
    if (def && !resource_def_check(def, err))
        return false;
    if (!before ||
        (def && def->type == before->type && !((def->flag ^ before->flag) & PLACING_FLAGS)))
        return true;
    if (!check_unused(core, before->name, err))
        return false;
    bool meaning_changes =
        def && (def->type != before->type || before->flag & ~def->flag & RESOURCE_HOST);
    return !meaning_changes || !is_set_anywhere(&core->cluster, before->name) ||
           FAIL(err, ERR_BUSY, "nodes, queues or the server have values of %s: unset them first",
                before->name);
}

static void delete_resource(struct core *core, struct resource_def *def)
{
    struct cluster *cluster = &core->cluster;
    if (find_in_rules(&cluster->settings.rules, def->name, true))
        core_save(core, RECORD_SETTINGS, &cluster->settings);
    VEC_EACH (queue, &cluster->queues)
        if (find_in_rules(&(*queue)->queue.rules, def->name, true))
            core_save(core, RECORD_QUEUE, &(*queue)->queue);
    VEC_EACH (node, &cluster->nodes) {
        if (resources_find(&(*node)->node.resources_available, def->name)) {
            resources_remove(&(*node)->node.resources_available, def->name);
            node_changed(core, *node);
        }
    }
    core_delete(core, RECORD_RESOURCE, def);
    resource_defs_remove(&cluster->resources, def);
}

static void commit_resource(struct call *call, const char *name, void *draft)
{
    struct core *core = call->core;
    const struct resource_defs *defs = &core->cluster.resources;
    struct resource_def *old = find_resource(core, name);
    struct resource_def *def = draft;
    if (!def) {
        delete_resource(core, old);
    } else if (old) {
        config_replace(&resource_def_schema, old, def);
        core_save(core, RECORD_RESOURCE, old);
        VEC_EACH (node, &core->cluster.nodes)
            cluster_measure_node(&core->cluster, *node);
    } else {
        def->name = text_copy(name);
        def->number = defs->items[defs->count - 1].number + 1;
        core_save(core, RECORD_RESOURCE, resource_add(core, def));
    }
    config_took_effect(core);
}

const struct config_type resource_type = {
    &resource_def_schema, ERR_UNKNOWN_RESOURCE, find_resource,
    name_is_valid,        check_resource,       commit_resource,
};

/* Defining resources. */

#include <ctype.h>
#include <string.h>

#include "core/configure.h"
#include "core/dormant.h"
#include "core/gpus.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/resolve.h"
#include "sched/formula.h"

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

static bool rules_name(const struct job_rules *rules, const char *name, bool only_chunks)
{
    return only_chunks ? resources_find(&rules->default_chunk, name) != NULL
                       : find_in_rules((struct job_rules *)rules, name, false);
}

/* With `only_chunks`, just where it takes flag h. */
static bool is_set_anywhere(const struct cluster *cluster, const char *name, bool only_chunks)
{
    bool found = rules_name(&cluster->settings.rules, name, only_chunks);
    VEC_EACH (queue, &cluster->queues)
        found = found || rules_name(&(*queue)->queue.rules, name, only_chunks);
    VEC_EACH (node, &cluster->nodes)
        found = found || resources_find(&(*node)->node.resources_available, name);
    return found;
}

/* Whether jobs hold the resource in a way that its new definition, or none, would make senseless.
 */
static bool check_jobs(const struct core *core, const struct resource_def *before,
                       const struct resource_def *def, struct error *err)
{
    bool survives = def && def->type == before->type;
    EACH_JOB (job, core) {
        const struct demand *demand = &job->job.demand;
        bool stored = stored_values_have(&job->job.values, before);
        bool groups = text_equal(demand->group, before->name);
        if (job->queue && (survives ? (def->flag & RESOURCE_HOST ? stored : groups)
                                    : stored || groups || demand_find(demand, before->name)))
            return FAIL_ABOUT(err, ERR_BUSY, "job", "jobs use %s%s: let them finish first",
                              before->name,
                              !survives ? ""
                              : stored  ? " with values too large for flag h"
                                        : " to group their nodes");
    }
    return true;
}

static bool check_resource(const struct core *core, const void *old, const void *draft,
                           struct error *err)
{
    const struct resource_def *before = old;
    const struct resource_def *def = draft;
    const char *formula = core->cluster.settings.job_sort_formula;
    if (before && before->built_in)
        return FAIL(err, ERR_UNSUPPORTED, "%s is built in, and cannot be changed", before->name);
    if (def && !resource_def_check(def, err))
        return false;
    if (!before)
        return true;
    if (!check_jobs(core, before, def, err) || !gpus_check_resource(core, before, def, err))
        return false;
    if (def && def->type == before->type)
        return !(before->flag & ~def->flag & RESOURCE_HOST) ||
               !is_set_anywhere(&core->cluster, def->name, true) ||
               FAIL(err, ERR_BUSY,
                    "nodes or a default_chunk have values of %s, which need flag h: unset them "
                    "first, or change other flags with += and -=",
                    def->name);
    if (formula && formula_names(formula, before->name))
        return FAIL(err, ERR_BUSY, "job_sort_formula uses %s: change that first", before->name);
    if (!def &&
        strings_contain(&core->cluster.settings.restrict_res_to_release_on_suspend, before->name))
        return FAIL(err, ERR_BUSY, "restrict_res_to_release_on_suspend names %s: change that first",
                    before->name);
    return !def || !is_set_anywhere(&core->cluster, before->name, false) ||
           FAIL(err, ERR_BUSY, "nodes, queues or the server have values of %s: unset them first",
                before->name);
}

/* A job that runs keeps what its parts were given, and asks anew at its next start. */
static void relevel_jobs(struct core *core, const struct resource_def *def)
{
    EACH_JOB (first, core) {
        if (!first->queue || !demand_find(&first->job.demand, def->name))
            continue;
        EACH_ALIKE (job, core, first) {
            resolve_relevel(&core->cluster, def, &job->job.demand);
            job_drop_demand_spellings(&job->job);
            job_changed(core, job);
        }
    }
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

/* A node that has the resource gains or loses sight of it with flag m. */
static void review_nodes(struct core *core, const char *name, unsigned flipped)
{
    VEC_EACH (node, &core->cluster.nodes)
        if (flipped & RESOURCE_TO_HOOKS && resources_find(&(*node)->node.resources_available, name))
            node_changed(core, *node);
        else
            cluster_measure_node(&core->cluster, *node);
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
        unsigned flipped = old->flag ^ def->flag;
        config_replace(&resource_def_schema, old, def);
        if (flipped & RESOURCE_HOST)
            relevel_jobs(core, old);
        core_save(core, RECORD_RESOURCE, old);
        review_nodes(core, old->name, flipped);
    } else {
        def->name = text_copy(name);
        def->number = defs->items[defs->count - 1].number + 1;
        core_save(core, RECORD_RESOURCE, resource_add(core, def));
    }
    gpus_review_resource(core, name);
    config_took_effect(core);
}

const struct config_type resource_type = {
    &resource_def_schema, ERR_UNKNOWN_RESOURCE, find_resource,
    name_is_valid,        check_resource,       commit_resource,
};

#include "core/withhold.h"

#include <stdlib.h>
#include <string.h>

static bool is_flagged(const struct resource_defs *defs, const char *name)
{
    const struct resource_def *def = resource_def_named(defs, name);
    return def && (def->built_in || def->flag & RESOURCE_TO_HOOKS);
}

/* A Slurm job's variables give its count of GPUs, so that must reach the node. Hooks still do not
 * see it. */
static void withhold_in(const struct resource_defs *defs, const struct job *job,
                        struct resources *list)
{
    size_t kept = 0;
    VEC_EACH (resource, list) {
        if (is_flagged(defs, resource->name) ||
            (job->dialect == DIALECT_SLURM && text_equal(resource->name, GPUS)))
            list->items[kept++] = *resource;
        else
            object_free(&resource_schema, resource);
    }
    list->count = kept;
}

static void sort_names(const struct resource_defs *defs, struct job *job)
{
    VEC_EACH (def, defs) {
        bool stored = stored_values_have(&job->values, def);
        if (def->built_in || (!stored && !demand_find(&job->demand, def->name)))
            continue;
        if (!(def->flag & RESOURCE_TO_HOOKS))
            strings_add(&job->values.withheld, def->name);
        else if (stored)
            strings_add(&job->values.shown, def->name);
    }
}

static bool mentions_any(const char *text, const struct strings *names)
{
    VEC_EACH (name, names)
        if (strstr(text, *name))
            return true;
    return false;
}

/* Only those of the demand can hold a custom resource. */
static void withhold_spellings(struct job *job)
{
    for (size_t i = job->spellings.count; i-- > 0;) {
        char *spelling = job->spellings.items[i];
        const char *rest = text_after(spelling, "demand.");
        bool is_count = rest && job->dialect == DIALECT_SLURM;
        if (rest && !is_count && mentions_any(rest, &job->values.withheld)) {
            free(spelling);
            VEC_REMOVE(&job->spellings, i);
        }
    }
}

struct job job_for_node(const struct resource_defs *defs, const struct job *job)
{
    struct job view;
    object_copy(&job_schema, &view, job);
    sort_names(defs, &view);
    if (view.values.shown.count == 0)
        text_set(&view.values.set, NULL);
    if (view.values.withheld.count == 0)
        return view;
    withhold_in(defs, job, &view.demand.resources);
    withhold_in(defs, job, &view.demand.node_resources);
    VEC_EACH (chunk, &view.demand.chunks)
        withhold_in(defs, job, &chunk->resources);
    VEC_EACH (part, &view.run.parts)
        withhold_in(defs, job, &part->resources);
    withhold_spellings(&view);
    text_set(&view.submit_line, NULL);
    object_free(&claim_schema, &view.claim);
    object_free(&estimate_schema, &view.estimate);
    return view;
}

void order_for_node(const struct resource_defs *defs, const struct node *node, struct order *order)
{
    object_init(&order_schema, order);
    order->kind = ORDER_NODE;
    ATTR_EACH (attr, &node_schema)
        if (attr->setter)
            attr_copy(attr, &order->node, node);
    VEC_EACH (resource, &node->resources_available) {
        if (is_flagged(defs, resource->name))
            continue;
        resources_remove(&order->node.resources_available, resource->name);
        strings_add(&order->withheld, resource->name);
    }
}

#include "core/gpus.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/configure.h"
#include "core/nodes.h"
#include "model/gpu_declare.h"

static bool is_listed(const struct node *node)
{
    return node->gpus || node->facts.topology.gpus.count;
}

/* Whether its counts were the server's doing. Discovered GPUs always have files. */
static bool was_listed(const struct node *old)
{
    return old && (old->gpus || (old->devices.count && old->devices.items[0].file));
}

static int64_t count_of(const struct node *node)
{
    int64_t count = resources_get(&node->resources_available, GPUS);
    return MAX_OF(count, 0);
}

/* Once a list is gone so is its count, unless another was given in its place. */
static int64_t plain_count(const struct core *core, const struct node *old, const struct node *node)
{
    bool is_left_over = was_listed(old) && count_of(node) == (int64_t)old->devices.count;
    return gpu_can_be_counted_by(resource_def_named(&core->cluster.resources, GPUS)) &&
                   !is_left_over
               ? count_of(node)
               : 0;
}

/* GPUs that are only counted have the types that are counted too, in order of name. */
static void name_types(const struct node *node, struct gpus *gpus)
{
    size_t next = 0;
    VEC_EACH (count, &node->resources_available) {
        const char *type = gpu_resource_type(count->name);
        for (int64_t i = 0; type && i < count->amount && next < gpus->count; i++)
            gpus->items[next++].type = text_copy(type);
    }
}

static bool find_devices(const struct core *core, const struct node *old, const struct node *node,
                         struct gpus *gpus, struct error *err)
{
    const struct topology *topology = &node->facts.topology;
    if (node->gpus)
        return gpus_parse(node->gpus, topology, gpus, err);
    int64_t count = is_listed(node) ? (int64_t)topology->gpus.count : plain_count(core, old, node);
    if (count > MOST_NODE_GPUS)
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "resources_available." GPUS,
                          "a node may have %d GPUs at most", MOST_NODE_GPUS);
    for (int64_t i = 0; i < count; i++) {
        struct gpu *gpu = objects_add(&gpu_schema, gpus);
        if (topology->gpus.items && topology->gpus.count)
            object_copy(&gpu_schema, gpu, &topology->gpus.items[i]);
    }
    if (!is_listed(node) && !was_listed(old))
        name_types(node, gpus);
    return true;
}

static bool check_definition(const struct core *core, const char *name, struct error *err)
{
    const struct resource_def *def = resource_def_named(&core->cluster.resources, name);
    return !def || gpu_can_be_counted_by(def) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, "gpus",
                      "the resource %s must count GPUs: give it type=long and flag=nh", name);
}

static bool check_definitions(const struct core *core, const struct gpus *gpus, struct error *err)
{
    bool ok = gpus->count == 0 || check_definition(core, GPUS, err);
    VEC_EACH (gpu, gpus) {
        char *name = gpu->type ? gpu_type_resource(gpu->type) : NULL;
        ok = ok && check_definition(core, name, err);
        free(name);
    }
    return ok;
}

/* One that is only counted may go while it is held, since nothing can take its place. */
static bool check_held(const struct node *node, const struct gpus *gpus, struct error *err)
{
    static const struct gpu nameless;
    for (size_t i = 0; node && i < MAX_OF(gpus->count, node->devices.count); i++) {
        if (gpu_is_same(i < gpus->count ? &gpus->items[i] : &nameless,
                        i < node->devices.count ? &node->devices.items[i] : &nameless))
            continue;
        VEC_EACH (tenant, &node->tenants)
            if (tenant->run && spans_contain(&tenant->gpus, (int64_t)i))
                return FAIL_ABOUT(err, ERR_BUSY, "gpus",
                                  "job %" PRId64 " holds GPU %zu of %s, which this would change: "
                                  "take the node offline and let the job finish first",
                                  tenant->job, i, node->name);
    }
    return true;
}

static int64_t count_in(const struct gpus *gpus, const char *resource)
{
    const char *type = gpu_resource_type(resource);
    int64_t count = 0;
    VEC_EACH (gpu, gpus)
        count += !type || text_equal(gpu->type, type);
    return count;
}

/* A count may be set to what it is anyway, so that printed settings can be read back. */
static bool check_counts(const struct node *old, const struct node *draft, const struct gpus *gpus,
                         struct error *err)
{
    VEC_EACH (count, &draft->resources_available)
        if (gpu_is_resource(count->name) && count->amount != count_in(gpus, count->name) &&
            !(old && count->amount == resources_get(&old->resources_available, count->name)))
            return FAIL_ABOUT(err, ERR_BAD_VALUE, "resources_available",
                              "%s is %" PRId64 " by the GPUs that were %s: change the node's gpus",
                              count->name, count_in(gpus, count->name),
                              draft->gpus ? "declared" : "discovered");
    return true;
}

/* A node whose agent is yet to come has no known size. */
static bool check_cores(const struct node *node, const struct gpus *gpus, struct error *err)
{
    int64_t cpus = node_total_cpus(node);
    VEC_EACH (gpu, gpus)
        if (cpus && gpu->slots.count &&
            gpu->slots.items[gpu->slots.count - 1].last >= MAX_OF(cpus, node->facts.topology.cpus))
            return FAIL_ABOUT(err, ERR_BAD_VALUE, "gpus",
                              "the node's cores are 0 to %" PRId64 ": give Cores among those",
                              topology_count(&node->facts.topology, cpus, TIER_CORE) - 1);
    return true;
}

bool gpus_check(const struct core *core, const struct node *old, const struct node *draft,
                struct error *err)
{
    struct gpus gpus = {0};
    bool is_same =
        old && text_equal(old->gpus, draft->gpus) && (is_listed(draft) || was_listed(old));
    bool ok = find_devices(core, old, draft, &gpus, err) &&
              (!is_listed(draft) || check_counts(old, draft, &gpus, err)) &&
              (is_same || (check_definitions(core, &gpus, err) && check_cores(draft, &gpus, err) &&
                           check_held(old, &gpus, err)));
    gpus_free(&gpus);
    return ok;
}

static void set_count(struct core *core, struct node *node, const char *name)
{
    const struct resource_defs *defs = &core->cluster.resources;
    if (!resource_def_named(defs, name)) {
        struct resource_def def = {text_copy(name), RESOURCE_LONG,
                                   RESOURCE_HOST | RESOURCE_EACH_NODE,
                                   defs->items[defs->count - 1].number + 1};
        core_save(core, RECORD_RESOURCE, resource_add(core, &def));
    }
    resources_set_amount(&node->resources_available, resource_def_named(defs, name),
                         count_in(&node->devices, name));
}

static void set_counts(struct core *core, struct node *node)
{
    struct resources *counts = &node->resources_available;
    for (size_t i = counts->count; i-- > 0;)
        if (gpu_is_resource(counts->items[i].name))
            resources_remove(counts, counts->items[i].name);
    if (node->devices.count)
        set_count(core, node, GPUS);
    VEC_EACH (gpu, &node->devices) {
        char *name = gpu->type ? gpu_type_resource(gpu->type) : NULL;
        if (name)
            set_count(core, node, name);
        free(name);
    }
}

/* `old` may be the node itself. */
void gpus_settle(struct core *core, const struct node *old, struct node *draft)
{
    struct gpus gpus = {0};
    struct error why;
    bool keeps_counts = is_listed(draft) || was_listed(old);
    bool ok = find_devices(core, old, draft, &gpus, &why) && check_definitions(core, &gpus, &why) &&
              check_held(old, &gpus, &why);
    if (!ok && !draft->devices_lag)
        core_log(core, "node %s keeps its old list of GPUs: %s", old->name, why.text);
    draft->devices_lag = !ok;
    if (ok) {
        gpus_free(&draft->devices);
        draft->devices = gpus;
    } else {
        gpus_free(&gpus);
    }
    size_t definitions = core->cluster.resources.count;
    if (keeps_counts)
        set_counts(core, draft);
    if (core->cluster.resources.count != definitions)
        config_took_effect(core);
}

void gpus_review(struct core *core, struct live_node *node)
{
    const struct attr *devices = schema_find(&node_schema, "devices");
    struct node before;
    object_init(&node_schema, &before);
    attr_copy(devices, &before, &node->node);
    gpus_settle(core, &node->node, &node->node);
    if (attr_compare(devices, &before, &node->node) != 0)
        node_changed(core, node);
    object_free(&node_schema, &before);
}

void gpus_review_resource(struct core *core, const char *name)
{
    for (size_t i = 0; text_equal(name, GPUS) && i < core->cluster.nodes.count; i++)
        gpus_review(core, core->cluster.nodes.items[i]);
}

bool gpus_check_resource(const struct core *core, const struct resource_def *before,
                         const struct resource_def *def, struct error *err)
{
    if (!gpu_is_resource(before->name) || gpu_can_be_counted_by(def))
        return true;
    VEC_EACH (node, &core->cluster.nodes)
        if (was_listed(&(*node)->node) && count_in(&(*node)->node.devices, before->name))
            return FAIL(err, ERR_BUSY, "%s counts the GPUs of %s: set its gpus to none first",
                        before->name, (*node)->node.name);
    return true;
}

#include "core/nodes.h"

#include <stdlib.h>

#define NODE_OF(link) CONTAINER_OF(link, struct live_node, by_link)

static int compare_links(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(NODE_OF(a)->link, NODE_OF(b)->link);
}

void nodes_init(struct core *core)
{
    core->agents.compare = compare_links;
}

void nodes_free(struct core *core)
{
    while (core->cluster.nodes.count)
        node_drop(core, core->cluster.nodes.items[core->cluster.nodes.count - 1]);
    VEC_FREE(&core->cluster.nodes);
}

void node_claim_slots(struct live_node *node, const struct spans *slots)
{
    VEC_EACH (span, slots)
        for (int64_t slot = span->first; slot <= MIN_OF(span->last, MOST_NODE_CPUS); slot++)
            spans_remove(&node->free_slots, slot);
}

static void find_free_slots(struct live_node *node)
{
    VEC_FREE(&node->free_slots);
    if (node_cpus(&node->node))
        spans_add_run(&node->free_slots, node->node.reserved_cpus,
                      node_total_cpus(&node->node) - 1);
    VEC_EACH (tenant, &node->node.tenants)
        node_claim_slots(node, &tenant->slots);
}

static void measure(struct core *core, struct live_node *node)
{
    cluster_measure_node(&core->cluster, node);
    find_free_slots(node);
    core->needs_pass = true;
}

struct live_node *node_add(struct core *core, const struct node *node)
{
    struct live_node *live = mem_alloc(1, sizeof *live);
    size_t index = cluster_node_index(&core->cluster, node->name);
    live->node = *node;
    live->node.state_changed = core->now;
    measure(core, live);
    *VEC_INSERT(&core->cluster.nodes, index) = live;
    return live;
}

struct live_node *node_create(struct core *core, const char *name)
{
    struct node node;
    object_init(&node_schema, &node);
    node.name = text_copy(name);
    return node_add(core, &node);
}

void node_drop(struct core *core, struct live_node *node)
{
    tree_remove(&core->agents, &node->by_link);
    VEC_REMOVE(&core->cluster.nodes, cluster_node_index(&core->cluster, node->node.name));
    VEC_EACH (use, &node->uses)
        calendar_drop(&core->cluster.calendar, *use);
    cluster_unfile_node(&core->cluster, node);
    core->cluster.layout++;
    VEC_FREE(&node->uses);
    VEC_FREE(&node->free_slots);
    stock_free(&node->stock);
    object_free(&node_schema, &node->node);
    free(node);
    core->needs_pass = true;
}

void node_changed(struct core *core, struct live_node *node)
{
    measure(core, node);
    core_save(core, RECORD_NODE, &node->node);
}

struct live_node *node_of_link(const struct core *core, int64_t link)
{
    struct live_node probe = {.link = link};
    struct tree_link *found = tree_find(&core->agents, &probe.by_link);
    return found ? NODE_OF(found) : NULL;
}

void node_set_link(struct core *core, struct live_node *node, int64_t link)
{
    tree_remove(&core->agents, &node->by_link);
    node->link = link;
    node->node.connected = link != 0;
    node->node.state_changed = core->now;
    if (link)
        tree_add(&core->agents, &node->by_link);
    measure(core, node);
}

void node_order(struct core *core, const struct live_node *node, struct order *order,
                const struct job *files_of)
{
    if (node->link)
        core_emit(core, (struct effect){EFFECT_ORDER, .object = order, .link = node->link,
                                        .files_of = files_of});
}

void node_take_slots(struct live_node *node, int64_t count, struct spans *slots)
{
    spans_take(&node->free_slots, count, slots);
    int64_t lacking = count - spans_size(slots);
    for (int64_t slot = node->node.reserved_cpus; lacking > 0; slot++) {
        lacking -= !spans_contain(slots, slot);
        spans_add(slots, slot);
    }
}

void node_admit(struct core *core, struct live_node *node, const struct tenant *tenant, int64_t end)
{
    struct cluster *cluster = &core->cluster;
    struct amounts amounts = {0};
    int64_t cpus = spans_size(&tenant->slots);
    object_copy(&tenant_schema, VEC_ADD(&node->node.tenants), tenant);
    node->node.used_cpus += cpus;
    node->node.used_mem += tenant->mem;
    *VEC_ADD(&amounts) = (struct amount){RESOURCE_CPUS, cpus};
    *VEC_ADD(&amounts) = (struct amount){RESOURCE_MEM, tenant->mem};
    cluster_amounts(cluster, &tenant->resources, RESOURCE_COUNTED, &amounts);
    *VEC_ADD(&node->uses) = calendar_use(&cluster->calendar, &node->stock, &amounts, end);
    cluster_refile_node(cluster, node);
    VEC_FREE(&amounts);
}

/* From the newest, since short jobs are the many. */
struct tenant *node_tenant(const struct live_node *node, int64_t job, int64_t run)
{
    for (size_t i = node->node.tenants.count; i-- > 0;) {
        struct tenant *tenant = &node->node.tenants.items[i];
        if (tenant->job == job && tenant->run == run)
            return tenant;
    }
    return NULL;
}

void node_expect_end(struct core *core, struct live_node *node, int64_t job, int64_t run,
                     int64_t end)
{
    const struct tenant *tenant = node_tenant(node, job, run);
    core->cluster.is_stuck = false;
    if (tenant)
        calendar_move_end(&core->cluster.calendar,
                          node->uses.items[tenant - node->node.tenants.items], end);
}

void node_vacate(struct core *core, struct live_node *node, int64_t job, int64_t run)
{
    struct tenant *tenant = node_tenant(node, job, run);
    if (!tenant)
        return;
    size_t index = (size_t)(tenant - node->node.tenants.items);
    /* Otherwise some slot is shared, or is no longer one that jobs may have. */
    bool adds_up = spans_size(&node->free_slots) + node->node.used_cpus == node_cpus(&node->node);
    VEC_EACH (span, &tenant->slots)
        if (adds_up)
            spans_add_run(&node->free_slots, span->first, span->last);
    node->node.used_cpus -= spans_size(&tenant->slots);
    node->node.used_mem -= tenant->mem;
    calendar_drop(&core->cluster.calendar, node->uses.items[index]);
    object_free(&tenant_schema, tenant);
    VEC_REMOVE(&node->node.tenants, index);
    VEC_REMOVE(&node->uses, index);
    if (!adds_up)
        find_free_slots(node);
    cluster_refile_node(&core->cluster, node);
    core->needs_pass = true;
}

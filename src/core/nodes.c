#include "core/nodes.h"

#include <stdlib.h>

#include "core/claim.h"
#include "core/event_feed.h"
#include "core/hook.h"
#include "core/shun.h"
#include "core/silence.h"
#include "core/tenants.h"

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
    object_free(&checkup_schema, &core->checkup);
    shuns_free(core);
}

void node_measure(struct core *core, struct live_node *node)
{
    cluster_measure_node(&core->cluster, node);
    node_find_free_slots(node);
    core->releases++;
    core->needs_pass = true;
}

struct live_node *node_add(struct core *core, const struct node *node)
{
    struct live_node *live = mem_alloc(1, sizeof *live);
    size_t index = cluster_node_index(&core->cluster, node->name);
    live->node = *node;
    live->node.state_changed = core->now;
    core->awaits_agents |= node_is_awaited(node);
    node_measure(core, live);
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
    VEC_EACH (lodger, &node->lodgers)
        calendar_drop(&core->cluster.calendar, lodger->use);
    cluster_unfile_node(&core->cluster, node);
    core->cluster.layout++;
    VEC_FREE(&node->lodgers);
    VEC_FREE(&node->tangled);
    VEC_FREE(&node->bundles);
    VEC_FREE(&node->free_slots);
    stock_free(&node->stock);
    object_free(&node_schema, &node->node);
    free(node);
    core->needs_pass = true;
}

bool node_check_known(const struct cluster *cluster, const char *name, struct error *err)
{
    name = text_or(name, "");
    return cluster_node(cluster, name) ||
           FAIL_ABOUT(err, ERR_UNKNOWN_NODE, name,
                      "there is no node '%.80s': 'berth status' lists them", name);
}

void node_changed(struct core *core, struct live_node *node)
{
    claims_reconsider(core, node);
    node_measure(core, node);
    core_save(core, RECORD_NODE, &node->node);
    hooks_brief_node(core, node);
}

struct live_node *node_of_link(const struct core *core, int64_t link)
{
    struct live_node probe = {.link = link};
    struct tree_link *found = tree_find(&core->agents, &probe.by_link);
    return found ? NODE_OF(found) : NULL;
}

void node_hang_up(struct core *core, const struct live_node *node)
{
    struct order order;
    object_init(&order_schema, &order);
    order.kind = ORDER_HANG_UP;
    node_order(core, node, &order, NULL);
}

void node_set_link(struct core *core, struct live_node *node, int64_t link)
{
    tree_remove(&core->agents, &node->by_link);
    node->link = link;
    node->node.connected = link != 0;
    node->node.state_changed = core->now;
    if (link)
        tree_add(&core->agents, &node->by_link);
    node_measure(core, node);
    feed_note_node(core, &node->node);
}

void node_order(struct core *core, const struct live_node *node, struct order *order,
                const struct job *files_of)
{
    order->now = core->now;
    if (node->link)
        core_emit(core, (struct effect){EFFECT_ORDER, .object = order, .link = node->link,
                                        .files_of = files_of});
}

#include "sched/cluster.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "sched/form.h"
#include "sched/line.h"
#include "sched/policy.h"
#include "sched/promise.h"
#include "sched/reserved.h"
#include "sched/standing.h"
#include "sched/vacancy.h"

#define ORDINAL_GAP (INT64_C(1) << 32)
enum { HINTS_A_NODE = 8 };

static int compare_fill(const struct tree_link *left, const struct tree_link *right)
{
    const struct live_node *a = CONTAINER_OF(left, struct live_node, by_fill);
    const struct live_node *b = CONTAINER_OF(right, struct live_node, by_fill);
    if (a->priority != b->priority)
        return compare_ints(b->priority, a->priority);
    if (a->free_cpus != b->free_cpus)
        return compare_ints(a->free_cpus, b->free_cpus);
    return compare_ints(a->ordinal, b->ordinal);
}

void cluster_init(struct cluster *cluster, int64_t slice)
{
    *cluster = (struct cluster){.by_fill = {compare_fill, vacancy_summarise},
                                .pool.unset = UNLIMITED,
                                .version = 1,
                                .layout = 1};
    object_init(&settings_schema, &cluster->settings);
    resource_defs_add_built_in(&cluster->resources);
    cluster->next_resource = (int64_t)cluster->resources.count;
    line_init(cluster);
    cluster->reservations = mem_alloc(1, sizeof *cluster->reservations);
    cluster->planning = mem_alloc(1, sizeof *cluster->planning);
    cluster->planning->slice = slice;
    forms_init(cluster->planning);
    VEC_ADD(&cluster->node_hints);
}

void cluster_end(struct cluster *cluster)
{
    promises_drop_all(cluster);
    policy_forget(cluster);
    VEC_FREE(&cluster->calendar.sheaves);
    VEC_FREE(&cluster->calendar.uses);
    VEC_FREE(&cluster->node_hints);
    VEC_FREE(&cluster->planning->setbacks);
    free(cluster->planning);
}

struct live_queue *cluster_queue(const struct cluster *cluster, const char *name)
{
    VEC_EACH (queue, &cluster->queues)
        if (text_equal((*queue)->queue.name, name))
            return *queue;
    return NULL;
}

size_t cluster_node_index(const struct cluster *cluster, const char *name)
{
    size_t low = 0;
    for (size_t high = cluster->nodes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (host_compare(cluster->nodes.items[middle]->node.name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct live_node *node_at(const struct cluster *cluster, int64_t index, const char *name)
{
    struct live_node *node =
        (size_t)index < cluster->nodes.count ? cluster->nodes.items[index] : NULL;
    return node && text_equal(node->node.name, name) ? node : NULL;
}

struct live_node *cluster_node(const struct cluster *cluster, const char *name)
{
    uint64_t hash = 0;
    name = text_or(name, "");
    for (const char *c = name; *c; c++)
        hash = (hash + (unsigned char)*c) * 0x9e3779b97f4a7c15U;
    int64_t *hint = &cluster->node_hints.items[(hash >> 32) * cluster->node_hints.count >> 32];
    struct live_node *node = node_at(cluster, *hint, name);
    if (node)
        return node;
    *hint = (int64_t)cluster_node_index(cluster, name);
    return node_at(cluster, *hint, name);
}

/* For one that is about to join the others. They are numbered anew if they leave it no gap. */
static void welcome(struct cluster *cluster, struct live_node *node)
{
    const struct live_nodes *nodes = &cluster->nodes;
    size_t at = cluster_node_index(cluster, node->node.name);
    int64_t before = at ? nodes->items[at - 1]->ordinal : 0;
    int64_t after = at < nodes->count ? nodes->items[at]->ordinal : before + 2 * ORDINAL_GAP;
    node->ordinal = before + (after - before) / 2;
    if (node->ordinal == before) {
        for (size_t i = 0; i < nodes->count; i++)
            nodes->items[i]->ordinal = (int64_t)(i + 1 + (i >= at)) * ORDINAL_GAP;
        node->ordinal = (int64_t)(at + 1) * ORDINAL_GAP;
    }
    size_t hints = cluster->node_hints.count;
    while (hints < HINTS_A_NODE * nodes->count)
        hints *= 2;
    while (cluster->node_hints.count < hints)
        VEC_ADD(&cluster->node_hints);
}

void cluster_unfile_node(struct cluster *cluster, struct live_node *node)
{
    tree_remove(&cluster->by_fill, &node->by_fill);
    cluster->free_cpus -= node->free_cpus;
    node->free_cpus = 0;
    cluster->is_stuck = false;
    cluster->version++;
}

void cluster_refile_node(struct cluster *cluster, struct live_node *node)
{
    int64_t free_cpus = calendar_room(&node->stock, RESOURCE_CPUS, NULL, 0);
    cluster_unfile_node(cluster, node);
    node->priority = node->node.priority;
    node->free_cpus = node->stock.gives_cpus ? MAX_OF(free_cpus, 0) + node->idle_cpus : 0;
    cluster->free_cpus += node->free_cpus;
    vacancy_measure(cluster, node);
    tree_add(&cluster->by_fill, &node->by_fill);
}

void cluster_amounts(const struct cluster *cluster, const struct resources *resources,
                     unsigned flags, struct amounts *amounts)
{
    VEC_EACH (resource, resources) {
        const struct resource_def *def = resource_def_named(&cluster->resources, resource->name);
        if (def && def->flag & flags)
            *VEC_ADD(amounts) = (struct amount){def->index, resource->amount};
    }
}

static void measure(const struct cluster *cluster, struct stock *stock,
                    const struct resources *available)
{
    struct amounts amounts = {0};
    cluster_amounts(cluster, available, RESOURCE_COUNTED, &amounts);
    stock_clear_capacities(stock);
    VEC_EACH (amount, &amounts)
        stock_level(stock, amount->resource)->capacity = amount->quantity;
    VEC_FREE(&amounts);
}

void cluster_measure_node(struct cluster *cluster, struct live_node *node)
{
    int64_t cpus = node_cpus(&node->node);
    if (!node->ordinal)
        welcome(cluster, node);
    if (cpus > 0 && (cpus < cluster->smallest_node || !cluster->smallest_node))
        cluster->smallest_node = cpus;
    cluster->largest_node = MAX_OF(cluster->largest_node, cpus);
    measure(cluster, &node->stock, &node->node.resources_available);
    stock_level(&node->stock, RESOURCE_CPUS)->capacity = cpus;
    stock_level(&node->stock, RESOURCE_MEM)->capacity = node_mem(&node->node);
    node->stock.gives_cpus = node_takes_jobs(&node->node);
    cluster_refile_node(cluster, node);
    cluster->layout++;
}

static void list_nodes(const struct cluster *cluster, struct queue *queue)
{
    struct error checked_when_set;
    strings_free(&queue->node_names);
    hostlist_expand(text_or(queue->nodes, ""), &queue->node_names, &checked_when_set);
    hostlist_sort_unique(&queue->node_names);
    queue->has_own_nodes = false;
    if (queue->reservation)
        return;
    VEC_EACH (node, &cluster->nodes)
        queue->has_own_nodes |= strings_contain(&(*node)->node.queues, queue->name);
}

void cluster_measure_pools(struct cluster *cluster)
{
    standing_read_settings(cluster);
    measure(cluster, &cluster->pool, &cluster->settings.rules.resources_available);
    VEC_EACH (queue, &cluster->queues) {
        measure(cluster, &(*queue)->pool, &(*queue)->queue.rules.resources_available);
        list_nodes(cluster, &(*queue)->queue);
    }
    cluster->is_stuck = false;
    cluster->layout++;
    cluster->version++;
}

void cluster_pool_amounts(const struct cluster *cluster, const struct demand *demand,
                          struct amounts *amounts)
{
    *VEC_ADD(amounts) = (struct amount){RESOURCE_CPUS, demand_cpus(demand)};
    *VEC_ADD(amounts) = (struct amount){RESOURCE_MEM, demand_mem(demand)};
    *VEC_ADD(amounts) = (struct amount){RESOURCE_NODES, demand_nodes(demand)};
    VEC_EACH (def, &cluster->resources) {
        bool counted = !def->built_in && def->flag & RESOURCE_COUNTED;
        int64_t total = counted ? demand_amount(demand, def->name) : 0;
        if (total)
            *VEC_ADD(amounts) = (struct amount){def->index, total};
    }
}

const struct resource_def *cluster_resource_at(const struct cluster *cluster, int64_t index)
{
    const struct resource_def *def = cluster->resources.items;
    while (def->index != index)
        def++;
    return def;
}

bool cluster_releases(const struct cluster *cluster, const struct strings *released,
                      int64_t resource)
{
    return resource == RESOURCE_CPUS ||
           (released->count &&
            strings_contain(released, cluster_resource_at(cluster, resource)->name));
}

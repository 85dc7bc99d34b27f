#include "sched/cluster.h"

#include "base/hostlist.h"
#include "sched/line.h"
#include "sched/reserved.h"
#include "sched/standing.h"

static int compare_fill(const struct tree_link *left, const struct tree_link *right)
{
    const struct live_node *a = CONTAINER_OF(left, struct live_node, by_fill);
    const struct live_node *b = CONTAINER_OF(right, struct live_node, by_fill);
    if (a->priority != b->priority)
        return compare_ints(b->priority, a->priority);
    if (a->free_cpus != b->free_cpus)
        return compare_ints(a->free_cpus, b->free_cpus);
    return host_compare(a->node.name, b->node.name);
}

void cluster_init(struct cluster *cluster)
{
    *cluster = (struct cluster){
        .by_fill.compare = compare_fill, .pool.unset = UNLIMITED, .version = 1, .layout = 1};
    object_init(&settings_schema, &cluster->settings);
    resource_defs_add_built_in(&cluster->resources);
    cluster->next_resource = (int64_t)cluster->resources.count;
    calendar_init(&cluster->calendar);
    line_init(cluster);
    cluster->reservations = mem_alloc(1, sizeof *cluster->reservations);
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

struct live_node *cluster_node(const struct cluster *cluster, const char *name)
{
    size_t index = cluster_node_index(cluster, text_or(name, ""));
    struct live_node *node = index < cluster->nodes.count ? cluster->nodes.items[index] : NULL;
    return node && text_equal(node->node.name, name) ? node : NULL;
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
    measure(cluster, &node->stock, &node->node.resources_available);
    stock_level(&node->stock, RESOURCE_CPUS)->capacity = node_cpus(&node->node);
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

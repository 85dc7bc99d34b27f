#include "sched/cluster.h"

#include "base/hostlist.h"

static int compare_ranks(const struct tree_link *left, const struct tree_link *right)
{
    const struct rank *a = &CONTAINER_OF(left, struct live_job, in_line)->rank;
    const struct rank *b = &CONTAINER_OF(right, struct live_job, in_line)->rank;
    if (a->queue_priority != b->queue_priority)
        return compare_ints(b->queue_priority, a->queue_priority);
    if (a->priority != b->priority)
        return compare_ints(b->priority, a->priority);
    return compare_ints(a->id, b->id);
}

struct rank rank_of(const struct job *job, const struct queue *queue)
{
    return (struct rank){queue->priority, job->priority - job->nice, job->id};
}

void cluster_init(struct cluster *cluster)
{
    *cluster = (struct cluster){.ready.compare = compare_ranks};
    object_init(&settings_schema, &cluster->settings);
}

struct queue *cluster_queue(const struct cluster *cluster, const char *name)
{
    VEC_EACH (queue, &cluster->queues)
        if (text_equal((*queue)->name, name))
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

/* Configuring nodes. */

#include "base/hostlist.h"
#include "core/configure.h"
#include "core/gpus.h"
#include "core/health.h"
#include "core/nodes.h"
#include "core/reports.h"
#include "core/silence.h"
#include "sched/reserved.h"

static void *find_node(struct core *core, const char *name)
{
    struct live_node *node = cluster_node(&core->cluster, name);
    return node ? &node->node : NULL;
}

static bool check_node(const struct core *core, const void *old, const void *draft,
                       struct error *err)
{
    const struct node *node = draft ? draft : old;
    if (!draft && node->tenants.count)
        return FAIL(err, ERR_BUSY, "node %s has jobs: take it offline and let them finish first",
                    node->name);
    VEC_EACH (queue, &node->queues)
        if (draft && !cluster_queue(&core->cluster, *queue))
            return FAIL_ABOUT(err, ERR_UNKNOWN_QUEUE, *queue,
                              "there is no queue '%.80s': create it first", *queue);
    if (draft && node_total_cpus(node) > MOST_NODE_CPUS)
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "resources_available.ncpus",
                          "a node may have %d CPUs at most", (int)MOST_NODE_CPUS);
    return !draft || gpus_check(core, old, draft, err);
}

/* Neighbours are asked first, so that a run of changes to many nodes ends each search at once. */
static bool has_own_nodes(const struct cluster *cluster, const char *queue, size_t near)
{
    const struct live_nodes *nodes = &cluster->nodes;
    for (size_t far = 0; far < near || near + far < nodes->count; far++)
        if ((near + far < nodes->count &&
             strings_contain(&nodes->items[near + far]->node.queues, queue)) ||
            (far < near && strings_contain(&nodes->items[near - far - 1]->node.queues, queue)))
            return true;
    return false;
}

/* Those that a node names, or named before it was changed or deleted. */
static void review_queues(struct cluster *cluster, const char *node, const struct strings *names)
{
    VEC_EACH (name, names) {
        struct live_queue *live = cluster_queue(cluster, *name);
        if (live && !live->queue.reservation)
            live->queue.has_own_nodes =
                has_own_nodes(cluster, *name, cluster_node_index(cluster, node));
    }
}

static struct strings take_queues(struct node *node)
{
    struct strings queues = node->queues;
    node->queues = (struct strings){0};
    return queues;
}

static void delete_node(struct core *core, struct live_node *node, const char *name)
{
    if (node->link)
        agent_dismiss(core, node->link, "the node was deleted");
    core_delete(core, RECORD_NODE, &node->node);
    reserved_forget_stock(&node->stock);
    struct strings old_queues = take_queues(&node->node);
    node_drop(core, node);
    review_queues(&core->cluster, name, &old_queues);
    strings_free(&old_queues);
}

static void commit_node(struct call *call, const char *name, void *draft)
{
    struct core *core = call->core;
    struct live_node *live = cluster_node(&core->cluster, name);
    struct node *node = draft;
    if (!draft) {
        delete_node(core, live, name);
        return;
    }
    if (!live)
        live = node_create(core, name);
    bool takes_over = health_review_draft(call, live, node);
    bool restated = node->offline != live->node.offline || node->halted != live->node.halted;
    if (restated)
        node->state_changed = core->now;
    if (restated || takes_over || !text_equal(node->comment, live->node.comment)) {
        text_set(&node->changed_by, call->caller->user);
        node->changed_at = core->now;
    }
    text_set(&node->name, name);
    gpus_settle(core, &live->node, node);
    cluster_unfile_node(&core->cluster, live);
    struct strings old_queues = take_queues(&live->node);
    config_replace(&node_schema, &live->node, node);
    review_queues(&core->cluster, name, &old_queues);
    review_queues(&core->cluster, name, &live->node.queues);
    strings_free(&old_queues);
    node_changed(core, live);
    if (node->halted)
        silence_evict(core, live, "an admin set its node down");
}

const struct config_type node_type = {
    &node_schema, ERR_UNKNOWN_NODE, find_node, host_name_is_valid, check_node, commit_node,
};

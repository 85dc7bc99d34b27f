/* Configuring queues. */

#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "core/configure.h"
#include "core/jobs.h"

struct live_queue *queue_add(struct core *core, const struct queue *queue)
{
    struct live_queues *queues = &core->cluster.queues;
    struct live_queue *live = mem_alloc(1, sizeof *live);
    size_t at = queues->count;
    *live = (struct live_queue){*queue, {.unset = UNLIMITED}};
    while (at > 0 && queues->items[at - 1]->queue.number > queue->number)
        at--;
    return *VEC_INSERT(queues, at) = live;
}

void queue_drop(struct core *core, struct live_queue *queue)
{
    for (size_t i = core->cluster.queues.count; i-- > 0;)
        if (core->cluster.queues.items[i] == queue)
            VEC_REMOVE(&core->cluster.queues, i);
    object_free(&queue_schema, &queue->queue);
    stock_free(&queue->pool);
    free(queue);
}

static void *find_queue(struct core *core, const char *name)
{
    struct live_queue *queue = cluster_queue(&core->cluster, name);
    return queue ? &queue->queue : NULL;
}

static bool name_is_valid(const char *name)
{
    return host_name_is_valid(name) && strlen(name) <= CONFIG_NAME_LIMIT;
}

static bool check_unused(const struct core *core, const struct queue *queue, struct error *err)
{
    bool named = tally_jobs(&queue->tally) != 0;
    EACH_JOB (job, core)
        named = named || (job->queue && strings_contain(&job->job.queues, queue->name));
    if (named)
        return FAIL(err, ERR_BUSY, "queue %s has jobs: let them finish, or delete them first",
                    queue->name);
    return true;
}

static bool check_delete(const struct core *core, const struct queue *queue, struct error *err)
{
    if (queue->reservation)
        return FAIL(err, ERR_BUSY, "queue %s is a reservation's: delete that instead", queue->name);
    VEC_EACH (node, &core->cluster.nodes)
        if (strings_contain(&(*node)->node.queues, queue->name))
            return FAIL(err, ERR_BUSY, "node %s serves queue %s: unset its queue first",
                        (*node)->node.name, queue->name);
    return check_unused(core, queue, err);
}

static bool check_nodes(const struct queue *queue, struct error *err)
{
    struct strings hosts = {0};
    bool ok = hostlist_expand(text_or(queue->nodes, ""), &hosts, err);
    strings_free(&hosts);
    return ok;
}

static bool check_queue(const struct core *core, const void *old, const void *draft,
                        struct error *err)
{
    const struct queue *before = old;
    const struct queue *queue = draft;
    if (!queue)
        return check_delete(core, before, err);
    if (queue->enabled && queue->queue_type == QUEUE_UNDEFINED)
        return FAIL(err, ERR_QUEUE_INCOMPLETE,
                    "set queue_type = Execution before enabling a queue");
    if (queue->route_destinations.count && queue->queue_type != QUEUE_ROUTE)
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "route_destinations",
                          "only a routing queue has destinations: set queue_type = Route");
    if (before && before->queue_type != queue->queue_type && !check_unused(core, before, err))
        return false;
    return check_nodes(queue, err) && preempt_order_check(queue->preempt_order, err) &&
           preempt_targets_check(&queue->preempt_targets, err);
}

void queue_delete(struct core *core, struct live_queue *queue)
{
    struct settings *settings = &core->cluster.settings;
    if (text_equal(settings->default_queue, queue->queue.name)) {
        text_set(&settings->default_queue, NULL);
        core_save(core, RECORD_SETTINGS, settings);
    }
    core_delete(core, RECORD_QUEUE, &queue->queue);
    queue_drop(core, queue);
}

static void commit_queue(struct call *call, const char *name, void *draft)
{
    struct core *core = call->core;
    const struct live_queues *queues = &core->cluster.queues;
    struct live_queue *live = cluster_queue(&core->cluster, name);
    struct queue *queue = draft;
    if (!queue) {
        queue_delete(core, live);
        return;
    }
    if (live) {
        /* Another queue of this change may have routed jobs here since the copy. */
        queue->tally = live->queue.tally;
        config_replace(&queue_schema, &live->queue, queue);
    } else {
        queue->name = text_copy(name);
        queue->number = queues->count ? queues->items[queues->count - 1]->queue.number + 1 : 0;
        live = queue_add(core, queue);
    }
    core_save(core, RECORD_QUEUE, &live->queue);
    config_took_effect(core);
}

const struct config_type queue_type = {
    &queue_schema, ERR_UNKNOWN_QUEUE, find_queue, name_is_valid, check_queue, commit_queue,
};

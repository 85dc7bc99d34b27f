/* REQUEST_LIST_CLUSTER. */

#include "core/access.h"
#include "core/account_privacy.h"
#include "core/call.h"
#include "core/jobs.h"
#include "core/reservations.h"

/* A page is full once it has this many nodes and tenants together. */
enum { PAGE_ITEMS = 1000 };

static void hide(const struct call *call, struct resources *list)
{
    VEC_EACH (def, &call->core->cluster.resources)
        if (def->flag & RESOURCE_INVISIBLE && call->role < ROLE_OPERATOR)
            resources_remove(list, def->name);
}

/* Of each counted resource that is offered, but for the built-in ones. */
static void show_use(const struct call *call, struct stock *stock, struct resources *available,
                     struct resources *assigned)
{
    hide(call, available);
    VEC_EACH (resource, available) {
        const struct resource_def *def =
            resource_def_named(&call->core->cluster.resources, resource->name);
        if (def && !def->built_in && def->flag & RESOURCE_COUNTED)
            resources_set_amount(assigned, def, stock_level(stock, def->index)->used);
    }
}

static void show_rules(const struct call *call, struct stock *pool, struct job_rules *rules)
{
    hide(call, &rules->resources_max);
    hide(call, &rules->resources_min);
    hide(call, &rules->resources_default);
    hide(call, &rules->default_chunk);
    show_use(call, pool, &rules->resources_available, &rules->resources_assigned);
}

/* A job that is hidden from the caller keeps its room, but not its id. */
static void name_tasks(const struct call *call, struct tenants *tenants)
{
    VEC_EACH (tenant, tenants) {
        const struct live_job *job = job_find(call->core, tenant->job);
        if (job && !access_may_see(call, &job->job)) {
            tenant->job = 0;
            job = NULL;
        }
        tenant->array_id = job ? job->job.array.id : 0;
        tenant->array_index = job ? job->job.array.index : 0;
    }
}

static void hide_reservations(const struct call *call, struct strings *queues)
{
    for (size_t i = queues->count; i-- > 0;) {
        if (privacy_sees_queue(call, queues->items[i]))
            continue;
        text_set(&queues->items[i], NULL);
        VEC_REMOVE(queues, i);
    }
}

static void show_site(struct call *call)
{
    struct cluster *cluster = &call->core->cluster;
    struct reply *reply = &call->reply;
    object_copy(&settings_schema, &reply->settings, &cluster->settings);
    show_rules(call, &cluster->pool, &reply->settings.rules);
    VEC_EACH (def, &cluster->resources)
        object_copy(&resource_def_schema, VEC_ADD(&reply->resources), def);
    VEC_EACH (live, &cluster->queues) {
        if (!privacy_sees_queue(call, (*live)->queue.name))
            continue;
        struct queue *queue = VEC_ADD(&reply->queues);
        object_copy(&queue_schema, queue, &(*live)->queue);
        show_rules(call, &(*live)->pool, &queue->rules);
    }
}

static void show_node(struct call *call, struct live_node *live)
{
    struct node *node = VEC_ADD(&call->reply.nodes);
    object_copy(&node_schema, node, &live->node);
    reservations_show_node(live, node);
    hide_reservations(call, &node->reservations);
    name_tasks(call, &node->tenants);
    show_use(call, &live->stock, &node->resources_available, &node->resources_assigned);
}

static void show_nodes(struct call *call)
{
    const struct cluster *cluster = &call->core->cluster;
    const char *first = call->request->first_node;
    size_t most = call->request->kind == REQUEST_PREVIEW_CONFIG ? SIZE_MAX : PAGE_ITEMS;
    size_t at = first ? cluster_node_index(cluster, first) : 0;
    for (size_t items = 0; at < cluster->nodes.count && items < most; at++) {
        show_node(call, cluster->nodes.items[at]);
        items += 1 + cluster->nodes.items[at]->node.tenants.count;
    }
    if (at < cluster->nodes.count)
        call->reply.next_node = text_copy(cluster->nodes.items[at]->node.name);
}

bool on_list_cluster(struct call *call, struct error *err)
{
    if (!call->request->first_node)
        show_site(call);
    if (!call->request->skip_nodes)
        show_nodes(call);
    return true;
}

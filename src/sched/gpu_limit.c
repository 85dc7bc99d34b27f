/* Limits on one type of GPU, for a job that takes any type. Which it gets is chosen node by node,
 * so a type is open to it only if all its GPUs could be of that type. */
#include <stdlib.h>

#include "sched/budget.h"
#include "sched/gpu_room.h"
#include "sched/limits.h"

static struct amount *total_of(struct amounts *totals, int64_t resource)
{
    VEC_EACH (total, totals)
        if (total->resource == resource)
            return total;
    struct amount *added = VEC_ADD(totals);
    *added = (struct amount){resource};
    return added;
}

void gpus_count_given(const struct cluster *cluster, const struct job *job, struct amounts *totals)
{
    const struct parts *parts = job->state == JOB_PENDING ? &job->claim.parts : &job->run.parts;
    struct amounts given = {0};
    VEC_EACH (part, parts) {
        for (size_t i = 0; part->gpus.count && i < part->resources.count; i++) {
            const struct resource *held = &part->resources.items[i];
            const struct resource_def *def = resource_def_named(&cluster->resources, held->name);
            if (def && gpu_is_resource(def->name))
                total_of(&given, def->index)->quantity += held->amount;
        }
    }
    VEC_EACH (amount, &given) {
        struct amount *total = total_of(totals, amount->resource);
        total->quantity = MAX_OF(total->quantity, amount->quantity);
    }
    VEC_FREE(&given);
}

/* What the shape asks of one type, and of none in particular. */
static int64_t most_of_type(const struct trial *trial, int64_t resource, int64_t *of_any)
{
    int64_t named = 0;
    *of_any = 0;
    VEC_EACH (total, &trial->shape->totals) {
        const char *name = cluster_resource_at(trial->cluster, total->resource)->name;
        if (gpu_is_resource(name))
            *of_any += gpu_resource_type(name) ? -total->quantity : total->quantity;
        named += total->resource == resource ? total->quantity : 0;
    }
    return named + *of_any;
}

/* Who else will count against it later is not known. */
static bool budget_allows(const struct trial *trial, const struct budget *budget,
                          struct amount most, bool is_now)
{
    struct ask ask = {&(struct amounts){&most, 1}, trial->shape->duration, trial->end, budget};
    VEC_EACH (item, budget) {
        const struct limit *limit = *item;
        if (limit->resource == most.resource && !limit->soft &&
            (is_now ? limit_blocks(limit, &ask) : limit_need(limit, &ask) > limit->level.capacity))
            return false;
    }
    return true;
}

bool gpu_type_is_open(const struct trial *trial, const char *type, bool is_now)
{
    const struct cluster *cluster = trial->cluster;
    char *name = type ? gpu_type_resource(type) : NULL;
    const struct resource_def *def = resource_def_named(&cluster->resources, name);
    free(name);
    bool is_forced = trial->past_limits && trial->any_queue;
    if (!def || is_forced || trial->reserving || trial->shape->intrudes)
        return true;
    int64_t of_any;
    struct amount most = {def->index, most_of_type(trial, def->index, &of_any)};
    if (of_any <= 0)
        return true;
    VEC_EACH (queue, &trial->shape->queues) {
        const struct budget *budget = shape_budget(trial->shape, *queue);
        if (most.quantity > limits_most(cluster, &(*queue)->queue, def->index) ||
            most.quantity > room_in(trial, &(*queue)->pool, def->index) ||
            (budget && !budget_allows(trial, budget, most, is_now)))
            return false;
    }
    return most.quantity <= room_in(trial, &cluster->pool, def->index);
}

int64_t gpu_room_by_limits(const struct trial *trial, const struct live_node *node,
                           int64_t resource, int64_t have, bool is_now)
{
    const struct gpus *gpus = &node->node.devices;
    if (have <= 0 || !text_equal(cluster_resource_at(trial->cluster, resource)->name, GPUS))
        return have;
    struct spans used = {0};
    int64_t count = 0;
    bool is_open = true;
    bool all_are = true;
    if (is_now)
        gpus_barred(trial, node, &used);
    VEC_EACH (gpu, gpus) {
        if (gpu == gpus->items || !text_equal(gpu->type, gpu[-1].type))
            is_open = gpu_type_is_open(trial, gpu->type, is_now);
        all_are = all_are && is_open;
        count += is_open && !spans_contain(&used, gpu - gpus->items);
    }
    VEC_FREE(&used);
    return all_are ? have : MIN_OF(have, count);
}

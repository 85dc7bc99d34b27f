#include "sched/gpu_pick.h"

#include <stdlib.h>
#include <string.h>

#include "sched/budget.h"
#include "sched/gpu_room.h"
#include "sched/limits.h"
#include "sched/topology.h"

struct pick {
    const struct trial *trial;
    const struct live_node *node;
    const struct gpus *gpus;
    int64_t cpus;
    struct spans barred;
    struct spans *own;
};

static bool may_take(const struct pick *pick, const struct gpu *gpu, const char *type)
{
    int64_t index = gpu - pick->gpus->items;
    return !spans_contain(&pick->barred, index) && !spans_contain(pick->own, index) &&
           (!type || text_equal(type, gpu->type));
}

static bool are_neighbours(const struct gpu *a, const struct gpu *b)
{
    return spans_within(&a->slots, &b->slots) && spans_within(&b->slots, &a->slots);
}

static int64_t count_own(const struct pick *pick, const char *type)
{
    int64_t count = 0;
    VEC_EACH (gpu, pick->gpus)
        count += spans_contain(pick->own, gpu - pick->gpus->items) && text_equal(gpu->type, type);
    return count;
}

/* What speaks for a GPU, in falling order of weight. */
enum { IS_OPEN, IS_UNCLAIMED, IS_BESIDE_OWN, NEIGHBOURS, NEAR_CPUS, TIGHTNESS, MERITS };

static void appraise(const struct pick *pick, const struct gpu *gpu, const char *type,
                     int64_t lacking, int64_t *merits)
{
    int64_t neighbours = 0;
    int64_t near = slots_in_common(&gpu->slots, &pick->node->free_slots);
    merits[IS_BESIDE_OWN] = false;
    VEC_EACH (other, pick->gpus) {
        if (!are_neighbours(gpu, other))
            continue;
        neighbours += may_take(pick, other, type);
        merits[IS_BESIDE_OWN] |= spans_contain(pick->own, other - pick->gpus->items);
    }
    merits[IS_OPEN] = gpu_type_is_open(pick->trial, gpu->type, true);
    merits[IS_UNCLAIMED] =
        count_own(pick, gpu->type) < gpu_room_of_type(pick->trial, pick->node, gpu->type);
    merits[NEIGHBOURS] = MIN_OF(neighbours, lacking);
    merits[NEAR_CPUS] = MIN_OF(near, pick->cpus);
    merits[TIGHTNESS] = -neighbours;
}

static bool is_better(const int64_t *a, const int64_t *b)
{
    for (size_t i = 0; i < MERITS; i++)
        if (a[i] != b[i])
            return a[i] > b[i];
    return false;
}

static void take(struct pick *pick, const char *type, int64_t lacking)
{
    for (; lacking > 0; lacking--) {
        const struct gpu *best = NULL;
        int64_t highest[MERITS] = {0};
        int64_t merits[MERITS];
        VEC_EACH (gpu, pick->gpus) {
            if (!may_take(pick, gpu, type))
                continue;
            appraise(pick, gpu, type, lacking, merits);
            if (!best || is_better(merits, highest)) {
                best = gpu;
                memcpy(highest, merits, sizeof merits);
            }
        }
        if (!best)
            return;
        spans_add(pick->own, best - pick->gpus->items);
    }
}

static bool is_bounded(const struct trial *trial, int64_t resource)
{
    const struct cluster *cluster = trial->cluster;
    bool found = stock_capacity(&cluster->pool, resource) != UNLIMITED;
    VEC_EACH (queue, &trial->shape->queues)
        found = found || stock_capacity(&(*queue)->pool, resource) != UNLIMITED ||
                limits_most(cluster, &(*queue)->queue, resource) != UNLIMITED;
    VEC_EACH (budget, &trial->shape->budgets)
        for (size_t i = 0; *budget && i < (*budget)->count; i++)
            found = found || (*budget)->items[i]->resource == resource;
    return found;
}

/* A job that has the node to itself has its GPUs too, unless that could take it past a limit. */
static bool takes_all(const struct trial *trial, const struct live_node *node)
{
    bool all = trial->shape->demand.exclusive && !trial->shape->intrudes &&
               resources_find(&node->node.resources_available, GPUS);
    VEC_EACH (resource, &node->node.resources_available) {
        if (!all || !gpu_is_resource(resource->name))
            continue;
        all = !is_bounded(trial,
                          resource_def_named(&trial->cluster->resources, resource->name)->index);
    }
    return all;
}

static void recount(const struct pick *pick, struct resources *counts)
{
    VEC_EACH (offered, &pick->node->node.resources_available) {
        const struct resource_def *def =
            resource_def_named(&pick->trial->cluster->resources, offered->name);
        const char *type = gpu_resource_type(offered->name);
        int64_t count = type ? count_own(pick, type) : spans_size(pick->own);
        if (def && gpu_is_resource(def->name) && count)
            resources_set_amount(counts, def, count);
    }
}

void gpus_pick(const struct trial *trial, const struct live_node *node, int64_t cpus,
               struct part *part)
{
    struct pick pick = {trial, node, &node->node.devices, cpus, .own = &part->gpus};
    int64_t count = resources_get(&part->resources, GPUS);
    if (takes_all(trial, node)) {
        int64_t room = room_in(trial, &node->stock,
                               resource_def_named(&trial->cluster->resources, GPUS)->index);
        count = MAX_OF(count, room);
    }
    if (count <= 0)
        return;
    gpus_barred(trial, node, &pick.barred);
    VEC_EACH (resource, &part->resources)
        if (gpu_resource_type(resource->name))
            take(&pick, gpu_resource_type(resource->name), resource->amount);
    take(&pick, NULL, count - spans_size(pick.own));
    recount(&pick, &part->resources);
    VEC_FREE(&pick.barred);
}

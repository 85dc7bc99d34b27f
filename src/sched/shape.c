#include "sched/shape.h"

#include <stdlib.h>

#include "sched/reserved.h"
#include <string.h>

static size_t dimension_of(struct shape *shape, int64_t resource)
{
    size_t dimension = 0;
    while (dimension < shape->dimensions && shape->resource[dimension] != resource)
        dimension++;
    if (dimension == shape->dimensions && dimension < MOST_DIMENSIONS)
        shape->resource[shape->dimensions++] = resource;
    return dimension;
}

/* Sorts each resource into what is counted and what must match. */
static bool add_needs(const struct cluster *cluster, struct shape *shape,
                      const struct resources *resources, struct room *need, size_t group)
{
    VEC_EACH (resource, resources) {
        const struct resource_def *def = resource_def_named(&cluster->resources, resource->name);
        if (!def || !(def->flag & (RESOURCE_EACH_NODE | RESOURCE_FIRST_NODE))) {
            *VEC_ADD(&shape->matches[group]) = *resource;
            continue;
        }
        size_t dimension = dimension_of(shape, def->index);
        if (dimension == MOST_DIMENSIONS)
            return false;
        if (def->flag & RESOURCE_EACH_NODE)
            need->of[dimension] = resource->amount;
        else if (group == 0)
            shape->first_need.of[dimension] = resource->amount;
        shape->has_first_need |= def->flag & RESOURCE_FIRST_NODE;
    }
    return true;
}

static bool compile(const struct cluster *cluster, struct shape *shape)
{
    const struct demand *demand = &shape->demand;
    bool ok = true;
    shape->chunk_needs = mem_alloc(demand->chunks.count, sizeof(struct room));
    shape->matches = mem_alloc(demand->chunks.count, sizeof(struct resources));
    dimension_of(shape, RESOURCE_CPUS);
    dimension_of(shape, RESOURCE_MEM);
    shape->node_need.of[RESOURCE_MEM] = demand->mem_per_node;
    for (size_t group = 0; group < demand->chunks.count; group++) {
        const struct chunk *chunk = &demand->chunks.items[group];
        struct room *need = &shape->chunk_needs[group];
        need->of[RESOURCE_CPUS] = chunk->cpus;
        need->of[RESOURCE_MEM] = chunk->mem + chunk->cpus * demand->mem_per_cpu;
        ok = ok && add_needs(cluster, shape, &chunk->resources, need, group) &&
             add_needs(cluster, shape, &demand->node_resources, &shape->node_need, group);
    }
    cluster_pool_amounts(cluster, demand, &shape->totals);
    shape->cpus = demand_cpus(demand);
    return ok;
}

struct shape *shape_new(const struct cluster *cluster, const struct shape *like)
{
    struct shape *shape = mem_alloc(1, sizeof *shape);
    object_copy(&demand_schema, &shape->demand, &like->demand);
    shape->duration = like->duration;
    shape->min_duration = like->min_duration;
    shape->likely_duration = like->likely_duration;
    VEC_EACH (queue, &like->queues)
        *VEC_ADD(&shape->queues) = *queue;
    VEC_EACH (budget, &like->budgets)
        *VEC_ADD(&shape->budgets) = *budget;
    VEC_EACH (target, &like->targets)
        strings_add(&shape->targets, *target);
    shape->grade = like->grade;
    shape->limit = like->limit;
    shape->inside = like->inside;
    shape->intrudes = like->intrudes;
    shape->takes_no_victims = like->takes_no_victims;
    if (compile(cluster, shape))
        return shape;
    shape_free(shape);
    return NULL;
}

void shape_free(struct shape *shape)
{
    if (!shape)
        return;
    for (size_t group = 0; group < shape->demand.chunks.count; group++)
        VEC_FREE(&shape->matches[group]);
    free(shape->matches);
    free(shape->chunk_needs);
    object_free(&demand_schema, &shape->demand);
    shape_free_key(shape);
    strings_free(&shape->targets);
    VEC_FREE(&shape->totals);
    VEC_FREE(&shape->given);

    object_free(&estimate_schema, &shape->booked);
    free(shape);
}

void shape_free_key(struct shape *key)
{
    VEC_FREE(&key->queues);
    VEC_FREE(&key->budgets);
}

const struct budget *shape_budget(const struct shape *shape, const struct live_queue *queue)
{
    for (size_t i = 0; i < shape->budgets.count; i++)
        if (shape->queues.items[i] == queue)
            return shape->budgets.items[i];
    return NULL;
}

/* Only whether two shapes are equal has any effect, so addresses will do. */
static int compare_addresses(const void *a, const void *b)
{
    return compare_ints((intptr_t)a, (intptr_t)b);
}

static int compare_rights(const struct shape *a, const struct shape *b)
{
    int order = compare_addresses(a->grade, b->grade);
    if (order == 0)
        order = compare_ints(a->intrudes * 2 + a->takes_no_victims,
                             b->intrudes * 2 + b->takes_no_victims);
    if (order == 0)
        order = compare_ints((int64_t)a->budgets.count, (int64_t)b->budgets.count);
    for (size_t i = 0; order == 0 && i < a->budgets.count; i++)
        order = compare_addresses(a->budgets.items[i], b->budgets.items[i]);
    if (order == 0)
        order = compare_ints((int64_t)a->targets.count, (int64_t)b->targets.count);
    for (size_t i = 0; order == 0 && i < a->targets.count; i++)
        order = strcmp(a->targets.items[i], b->targets.items[i]);
    return order;
}

int64_t shape_reservation(const struct shape *shape)
{
    return shape->inside ? shape->inside->reservation.id : 0;
}

int shape_compare(const struct shape *a, const struct shape *b)
{
    int order = compare_ints(a->duration, b->duration);
    if (order == 0)
        order = compare_rights(a, b);
    if (order == 0)
        order = compare_ints(a->limit, b->limit);
    if (order == 0)
        order = compare_ints(shape_reservation(a), shape_reservation(b));
    if (order == 0)
        order = compare_ints(a->min_duration, b->min_duration);
    if (order == 0)
        order = compare_ints(a->likely_duration, b->likely_duration);
    if (order == 0)
        order = compare_ints((int64_t)a->queues.count, (int64_t)b->queues.count);
    for (size_t i = 0; order == 0 && i < a->queues.count; i++)
        order = compare_ints(a->queues.items[i]->queue.number, b->queues.items[i]->queue.number);
    return order ? order : object_compare(&demand_schema, &a->demand, &b->demand);
}

struct room shape_need_on_one_node(const struct shape *shape, bool is_first)
{
    const struct demand *demand = &shape->demand;
    struct room need = {{demand->min_node_cpus}};
    for (size_t group = 0; group < demand->chunks.count; group++) {
        int64_t count = demand->chunks.items[group].count;
        int64_t together = count ? 1 : demand->per_node;
        if (count && demand->max_nodes)
            together = (count + demand->max_nodes - 1) / demand->max_nodes;
        for (size_t i = 0; i < shape->dimensions; i++) {
            int64_t amount;
            if (__builtin_mul_overflow(together, shape->chunk_needs[group].of[i], &amount))
                amount = UNLIMITED;
            amount = MIN_OF(amount, UNLIMITED) + shape->node_need.of[i] +
                     (is_first ? shape->first_need.of[i] : 0);
            need.of[i] = MAX_OF(need.of[i], amount);
        }
    }
    return need;
}

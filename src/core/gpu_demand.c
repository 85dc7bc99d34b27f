#include "core/gpu_demand.h"

#include <inttypes.h>

#include "model/gpu.h"
#include "model/value.h"

static void count_types(const struct resource_def *def, struct resources *list)
{
    int64_t typed = gpus_typed_in(list);
    if (typed > MAX_OF(resources_get(list, GPUS), 0))
        resources_set_amount(list, def, typed);
}

void gpu_demand_count_types(const struct cluster *cluster, struct demand *demand)
{
    const struct resource_def *def = resource_def_named(&cluster->resources, GPUS);
    if (!gpu_can_be_counted_by(def))
        return;
    count_types(def, &demand->node_resources);
    VEC_EACH (chunk, &demand->chunks)
        count_types(def, &chunk->resources);
}

static int64_t rounded_up(int64_t total, int64_t parts)
{
    return parts > 0 ? (total + parts - 1) / parts : 1;
}

/* The fewest that could do, if they were as large as the largest that has such GPUs. */
static int64_t nodes_for(const struct cluster *cluster, const struct demand *demand)
{
    int64_t gpus = 0;
    int64_t cpus = 0;
    VEC_EACH (node, &cluster->nodes) {
        int64_t has = MOST_NODE_GPUS;
        VEC_EACH (asked, &demand->node_resources) {
            int64_t offered = resources_get(&(*node)->node.resources_available, asked->name);
            has = gpu_is_resource(asked->name) ? MIN_OF(has, offered) : has;
        }
        gpus = MAX_OF(gpus, has);
        cpus = has > 0 ? MAX_OF(cpus, node_cpus(&(*node)->node)) : cpus;
    }
    if (demand->cpus_per_gpu)
        gpus = MIN_OF(gpus, cpus / demand->cpus_per_gpu);
    const struct chunk *task = demand->chunks.items;
    int64_t for_gpus = rounded_up(demand->gpus, gpus);
    int64_t for_tasks = rounded_up(task->count, cpus / MAX_OF(task->cpus, 1));
    int64_t nodes = MAX_OF(for_gpus, for_tasks);
    if (task->count)
        nodes = MIN_OF(nodes, task->count);
    if (demand->max_nodes)
        nodes = MIN_OF(nodes, demand->max_nodes);
    return MAX_OF(nodes, demand_nodes(demand));
}

/* A new total stands in node_resources whole. Any other count but the old share replaces it. */
static bool total_stands(const struct demand *demand, const struct demand *before)
{
    int64_t each = resources_get(&demand->node_resources, GPUS);
    if (before && before->gpus)
        return each == resources_get(&before->node_resources, GPUS);
    return each == demand->gpus || each == demand->gpus / demand_nodes(demand);
}

static bool share_total(const struct cluster *cluster, struct demand *demand, struct error *err)
{
    int64_t nodes = nodes_for(cluster, demand);
    if (nodes > demand->gpus)
        return FAIL_ABOUT(err, ERR_BAD_VALUE, GPUS,
                          "the job needs %" PRId64 " nodes, and each must have one of its %" PRId64
                          " GPUs: ask for more GPUs, or for fewer nodes or tasks",
                          nodes, demand->gpus);
    demand->min_nodes = demand->max_nodes = nodes;
    /* Tasks that share the GPUs equally go where those are. */
    int64_t tasks = demand->chunks.items[0].count;
    if (!demand->per_node && tasks % demand->gpus == 0)
        demand->per_node = tasks / demand->gpus * rounded_up(demand->gpus, nodes);
    VEC_EACH (def, &cluster->resources)
        if (gpu_is_resource(def->name) && resources_find(&demand->node_resources, def->name))
            resources_set_amount(&demand->node_resources, def, demand->gpus / nodes);
    if (demand->gpus % nodes == 0)
        demand->gpus = 0;
    return true;
}

/* A change to the CPUs or the memory themselves takes the place of the amount for each GPU. */
static void drop_overridden(struct demand *demand, const struct demand *before)
{
    const struct chunk *task = demand->chunks.items;
    const struct chunk *old = before->chunks.items;
    if (demand->min_node_cpus != before->min_node_cpus || task->cpus != old->cpus)
        demand->cpus_per_gpu = 0;
    if (demand->mem_per_node != before->mem_per_node || task->mem != old->mem ||
        demand->mem_per_cpu || demand->all_mem)
        demand->mem_per_gpu = 0;
}

static bool add_companions(struct demand *demand, struct error *err)
{
    struct chunk *task = demand->chunks.items;
    int64_t on_node = resources_get(&demand->node_resources, GPUS) + (demand->gpus > 0);
    int64_t of_task = resources_get(&task->resources, GPUS);
    int64_t gpus = on_node > 0 ? on_node : of_task;
    if (gpus <= 0 || gpus > MOST_NODE_GPUS || demand->chunks.count > 1)
        return FAIL_ABOUT(
            err, ERR_BAD_VALUE, GPUS,
            "CPUs or memory for each GPU need a count of GPUs, up to %d: ask for some",
            MOST_NODE_GPUS);
    if (demand->cpus_per_gpu)
        *(on_node > 0 ? &demand->min_node_cpus : &task->cpus) = gpus * demand->cpus_per_gpu;
    if (demand->mem_per_gpu)
        *(on_node > 0 ? &demand->mem_per_node : &task->mem) = gpus * demand->mem_per_gpu;
    return true;
}

bool gpu_demand_resolve(const struct cluster *cluster, struct demand *demand,
                        const struct demand *before, struct error *err)
{
    if (!demand->chunks.items || !(demand->gpus || demand->cpus_per_gpu || demand->mem_per_gpu))
        return true;
    if (!object_check(&demand_schema, demand, err))
        return false;
    if (before && before->chunks.items)
        drop_overridden(demand, before);
    if (demand->chunks.count > 1 || !total_stands(demand, before))
        demand->gpus = 0;
    return (!demand->gpus || share_total(cluster, demand, err)) &&
           (!(demand->cpus_per_gpu || demand->mem_per_gpu) || add_companions(demand, err));
}

void gpu_demand_reword(const struct cluster *cluster, const char *resource, struct error *err)
{
    if (err->code != ERR_UNKNOWN_RESOURCE || !gpu_resource_type(resource))
        return;
    struct buf types = {0};
    VEC_EACH (def, &cluster->resources) {
        if (gpu_resource_type(def->name)) {
            buf_separate(&types, ", ");
            buf_add_text(&types, gpu_resource_type(def->name));
        }
    }
    error_set(err, err->code, resource, "no node has GPUs of type '%.80s': %s%s",
              gpu_resource_type(resource), types.size ? "the types are " : "leave out the type",
              buf_text(&types));
    buf_free(&types);
}

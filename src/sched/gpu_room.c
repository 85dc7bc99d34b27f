#include "sched/gpu_room.h"

#include <stdlib.h>

static bool has_released(const struct live_node *node, size_t index)
{
    return node->node.tenants.items[index].restraint == METHOD_SUSPEND &&
           strings_contain(&node->lodgers.items[index].job->job.run.yielding.released, GPUS);
}

static bool would_release(const struct cluster *cluster, const struct lodger *lodger)
{
    enum strength supposed = lodger->exposure.cpus ? lodger->job->supposed : SPARED;
    if (supposed != PAUSES)
        return supposed == LEAVES;
    const struct job *job = &lodger->job->job;
    return strings_contain(job_is_suspended(job)
                               ? &job->run.yielding.released
                               : &cluster->settings.restrict_res_to_release_on_suspend,
                           GPUS);
}

void gpus_in_use(const struct live_node *node, struct spans *indices)
{
    for (size_t i = 0; i < node->lodgers.count; i++)
        if (!has_released(node, i))
            spans_unite(indices, &node->node.tenants.items[i].gpus);
}

void gpus_barred(const struct trial *trial, const struct live_node *node, struct spans *indices)
{
    for (size_t i = 0; i < node->lodgers.count; i++) {
        const struct spans *held = &node->node.tenants.items[i].gpus;
        if (held->count && !has_released(node, i) &&
            !would_release(trial->cluster, &node->lodgers.items[i]))
            spans_unite(indices, held);
    }
}

bool gpus_are_clear(const struct live_node *node, const struct job *job, const struct part *part)
{
    for (size_t i = 0; part->gpus.count && i < node->lodgers.count; i++) {
        const struct tenant *other = &node->node.tenants.items[i];
        if (other->job != job->id && !has_released(node, i) &&
            spans_overlap(&other->gpus, &part->gpus))
            return false;
    }
    return true;
}

unsigned gpu_dimensions(const struct trial *trial)
{
    unsigned bits = 0;
    for (size_t i = RESOURCE_MEM + 1; i < trial->shape->dimensions; i++)
        if (gpu_is_resource(cluster_resource_at(trial->cluster, trial->shape->resource[i])->name))
            bits |= 1U << i;
    return bits;
}

int64_t gpu_room_of_type(const struct trial *trial, const struct live_node *node, const char *type)
{
    char *name = type ? gpu_type_resource(type) : NULL;
    const struct resource_def *def = resource_def_named(&trial->cluster->resources, name);
    free(name);
    return def ? room_in(trial, &node->stock, def->index) : UNLIMITED;
}

static bool has_one_type(const struct gpus *gpus)
{
    VEC_EACH (gpu, gpus)
        if (!text_equal(gpu->type, gpus->items[0].type))
            return false;
    return true;
}

/* A job that takes any type must still leave those that are booked or reserved by type. Not so an
 * urgent one, since its victims relieve only the counts that it asks for. */
static int64_t count_free(const struct trial *trial, const struct live_node *node, const char *type)
{
    const struct gpus *gpus = &node->node.devices;
    bool heeds_types = !type && !trial->only && !has_one_type(gpus);
    struct spans used = {0};
    int64_t count = 0;
    gpus_barred(trial, node, &used);
    VEC_EACH (gpu, gpus) {
        int64_t before = 0;
        if (spans_contain(&used, gpu - gpus->items) || (type && !text_equal(type, gpu->type)))
            continue;
        for (const struct gpu *other = gpus->items; heeds_types && other < gpu; other++)
            before +=
                text_equal(other->type, gpu->type) && !spans_contain(&used, other - gpus->items);
        count += !heeds_types || before < gpu_room_of_type(trial, node, gpu->type);
    }
    VEC_FREE(&used);
    return count;
}

int64_t gpu_room_by_index(const struct trial *trial, const struct live_node *node, int64_t resource,
                          int64_t have)
{
    const char *name = cluster_resource_at(trial->cluster, resource)->name;
    if (have <= 0 || !gpu_is_resource(name))
        return have;
    int64_t count = count_free(trial, node, gpu_resource_type(name));
    return MIN_OF(have, count);
}

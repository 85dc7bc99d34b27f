#include "cli/slurm/gpu_wish.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/program.h"
#include "cli/slurm/setters.h"

bool set_gpu_count(void *gpu_count, const char *value, struct error *err)
{
    struct gpu_count *gpus = gpu_count;
    const char *colon = strchr(value, ':');
    size_t size = colon ? (size_t)(colon - value) : 0;
    *gpus = (struct gpu_count){0};
    memcpy(gpus->type, value, MIN_OF(size, GPU_TYPE_LIMIT));
    return !*value || strcasecmp(value, "none") == 0 ||
           (colon != value && size <= GPU_TYPE_LIMIT &&
            number_parse(colon ? colon + 1 : value, &gpus->count) && gpus->count >= 0 &&
            gpus->count <= MOST_CHUNKS) ||
           FAIL(err, ERR_BAD_VALUE, INVALID_GRES "\n'%.80s' is not [TYPE:]COUNT, such as a100:2%s",
                value, strchr(value, ',') ? "; for several types, use --gres" : "");
}

bool set_cpus_per_gpu(void *demand, const char *value, struct error *err)
{
    int64_t *cpus = &((struct demand *)demand)->cpus_per_gpu;
    return (number_parse(value, cpus) && *cpus > 0 && *cpus <= MOST_NODE_CPUS) ||
           FAIL(err, ERR_BAD_VALUE,
                "Invalid numeric value \"%.80s\" for --cpus-per-gpu.\ngive a whole number above 0",
                value);
}

bool set_mem_per_gpu(void *demand, const char *value, struct error *err)
{
    struct demand *asked = demand;
    asked->mem_per_node = asked->mem_per_cpu = 0;
    asked->all_mem = false;
    return (memory_parse(value, MOST_MEM_PER_CPU, &asked->mem_per_gpu) && asked->mem_per_gpu) ||
           FAIL(err, ERR_USAGE,
                "Invalid --mem-per-gpu specification\n"
                "'%.80s' is not a size: give a number above 0, then K, M, G or T",
                value);
}

int64_t gres_gpus(const struct resources *list)
{
    int64_t counts[2] = {0}; /* of any type, and of named ones */
    VEC_EACH (resource, list) {
        int64_t count = resource->amount;
        if (gpu_is_resource(resource->name) &&
            (!resource->text || number_parse(resource->text, &count)))
            counts[!text_equal(resource->name, GPUS)] += MIN_OF(count, MOST_CHUNKS);
    }
    return MAX_OF(counts[0], counts[1]);
}

static void ask_for_gpus(struct resources *list, const char *type, int64_t count)
{
    char *name = *type ? gpu_type_resource(type) : text_copy(GPUS);
    char *text = text_format("%" PRId64, count);
    resources_ask(list, name, text);
    free(text);
    free(name);
}

static void spell(struct job *job, const char *option, const struct gpu_count *gpus)
{
    if (gpus->count)
        strings_give(&job->spellings, text_format("demand.%s=%s%s%" PRId64, option, gpus->type,
                                                  *gpus->type ? ":" : "", gpus->count));
}

/* The total, over a count for each node or task, gives the number of those. */
static bool divide(int64_t total, int64_t each, int64_t *count, const char *what, struct error *err)
{
    if (total % each || (*count && *count != total / each))
        return FAIL(err, ERR_BAD_VALUE,
                    "--gpus is not the number of %ss times the GPUs of each %s: leave it out", what,
                    what);
    *count = total / each;
    return true;
}

static bool settle_counts(const struct gpu_wish *wish, int64_t on_node, struct shape *shape,
                          struct error *err)
{
    int64_t total = wish->total.count;
    int64_t of_task = wish->per_task.count;
    if (total && on_node) {
        if (!divide(total, on_node, &shape->min_nodes, "node", err))
            return false;
        shape->max_nodes = shape->min_nodes;
    }
    if (total && of_task && !divide(total, of_task, &shape->tasks, "task", err))
        return false;
    return !on_node || MAX_OF(shape->tasks_per_node, 1) * of_task <= on_node ||
           FAIL(err, ERR_BAD_VALUE,
                "a node's tasks need more than its %" PRId64 " GPUs: lower --gpus-per-task",
                on_node);
}

/* With no count of tasks, there is one on each node that the GPUs need. */
static void ask_for_total(const struct gpu_count *total, const struct shape *shape,
                          struct demand *demand)
{
    struct chunk *task = demand->chunks.items;
    if (shape->tasks > 1 && !shape->min_nodes && total->count % shape->tasks == 0) {
        ask_for_gpus(&task->resources, total->type, total->count / shape->tasks);
        return;
    }
    ask_for_gpus(&demand->node_resources, total->type, total->count);
    demand->gpus = total->count;
    if (!shape->tasks) {
        task->count = 0;
        demand->per_node = MAX_OF(demand->per_node, 1);
    }
}

static bool apply_wish(const struct gpu_wish *wish, struct shape *shape, struct job *job,
                       struct error *err)
{
    struct demand *demand = &job->demand;
    const char *type = *wish->per_task.type ? wish->per_task.type : wish->total.type;
    int64_t on_node = gres_gpus(&demand->node_resources);
    if (on_node && wish->per_node.count && on_node != wish->per_node.count)
        return FAIL(err, ERR_BAD_VALUE, "--gres=gpu and --gpus-per-node differ: keep one of them");
    on_node = MAX_OF(on_node, wish->per_node.count);
    if (!settle_counts(wish, on_node, shape, err))
        return false;
    shape_apply(shape, job);
    if (wish->per_node.count || (on_node && *type))
        ask_for_gpus(&demand->node_resources, *wish->per_node.type ? wish->per_node.type : type,
                     on_node);
    if (on_node && wish->per_task.count && !demand->per_node)
        demand->per_node = on_node / wish->per_task.count;
    else if (!on_node && wish->per_task.count)
        ask_for_gpus(&demand->chunks.items[0].resources, type, wish->per_task.count);
    else if (!on_node && wish->total.count)
        ask_for_total(&wish->total, shape, demand);
    return true;
}

/* The server would, but its submit hooks come first, and look for ngpus. */
static void count_types(struct resources *list)
{
    int64_t count = gres_gpus(list);
    if (count && !resources_find(list, GPUS))
        ask_for_gpus(list, "", count);
}

/* Beside a total, GPUs from --gres are recorded too, to tell them from the total's share. */
static bool apply_and_spell(const struct gpu_wish *wish, struct shape shape, struct job *job,
                            struct error *err)
{
    struct gpu_count per_node = wish->per_node;
    if (wish->total.count && !per_node.count)
        per_node.count = gres_gpus(&job->demand.node_resources);
    if (!apply_wish(wish, &shape, job, err))
        return false;
    count_types(&job->demand.node_resources);
    count_types(&job->demand.chunks.items[0].resources);
    spell(job, "gpus", &wish->total);
    spell(job, "gpus-per-node", &per_node);
    spell(job, "gpus-per-task", &wish->per_task);
    return true;
}

bool gpu_wish_apply(const struct gpu_wish *wish, struct shape shape, struct job *job,
                    struct error *err)
{
    /* Any of these was given later. */
    if (job->demand.mem_per_node || job->demand.mem_per_cpu || job->demand.all_mem)
        job->demand.mem_per_gpu = 0;
    if (job->demand.cpus_per_gpu && shape.cpus_per_task)
        return FAIL(err, ERR_BAD_VALUE,
                    "--cpus-per-gpu is mutually exclusive with --cpus-per-task: keep one of them");
    return apply_and_spell(wish, shape, job, err) ||
           FAIL(err, ERR_BAD_VALUE, INVALID_GRES "\n%s", err->text);
}

static void read_spelt(const struct job *job, const char *spelling, struct gpu_count *gpus)
{
    struct error err;
    if (!set_gpu_count(gpus, text_or(pairs_get(&job->spellings, spelling), ""), &err))
        *gpus = (struct gpu_count){0};
}

static void remove_gpus(struct resources *list)
{
    for (size_t i = list->count; i-- > 0;)
        if (gpu_is_resource(list->items[i].name))
            resources_remove(list, list->items[i].name);
}

struct gpu_wish gpu_wish_take_back(struct job *job, bool has_new_gres)
{
    struct gpu_wish wish = {0};
    read_spelt(job, "demand.gpus", &wish.total);
    read_spelt(job, "demand.gpus-per-node", &wish.per_node);
    read_spelt(job, "demand.gpus-per-task", &wish.per_task);
    if (wish.total.count || wish.per_task.count)
        remove_gpus(&job->demand.chunks.items[0].resources);
    if (wish.total.count && !wish.per_node.count && !has_new_gres)
        remove_gpus(&job->demand.node_resources);
    if (wish.total.count)
        job->demand.gpus = 0;
    return wish;
}

bool gpu_wish_apply_again(const struct gpu_wish *wish, struct shape shape, int64_t uneven_share,
                          struct job *job, struct error *err)
{
    struct resources *on_node = &job->demand.node_resources;
    if (!apply_and_spell(wish, shape, job, err))
        return false;
    if (uneven_share && wish->total.count && job->demand.gpus) {
        remove_gpus(on_node);
        ask_for_gpus(on_node, wish->total.type, uneven_share);
        count_types(on_node);
    }
    return true;
}

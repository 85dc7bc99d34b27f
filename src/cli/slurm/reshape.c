#include "cli/slurm/reshape.h"

#include "base/units.h"

/* The recorded options that making a demand does not record again. */
static const struct {
    const char *spelling;
    unsigned replaced_by;
} kept[] = {
    {"demand.core-threads"},
    {"demand.gpu-bind"},
    {"demand.gpus-per-socket", NAMED_GRES},
    {"demand.ntasks-per-core"},
    {"demand.ntasks-per-gpu", NAMED_TASKS},
    {"demand.ntasks-per-socket"},
    {SPELT_SPREAD},
    {"demand.threads-per-core"},
    {"demand.tres-bind"},
    {"demand.tres-per-task", NAMED_CPUS},
};

static int64_t spelt_count(const struct job *job, const char *spelling)
{
    int64_t count;
    const char *text = pairs_get(&job->spellings, spelling);
    return text && number_parse(text, &count) && count > 0 && count <= MOST_NODE_CPUS ? count : 0;
}

static bool is_count(int64_t count)
{
    return count >= 0 && count <= MOST_CHUNKS;
}

/* A count of nodes that only followed from the tasks is left out, so that it follows them still. */
struct shape shape_as_asked(const struct job *job)
{
    struct shape shape = shape_of(job);
    const char *text = pairs_get(&job->spellings, SPELT_OVERCOMMIT);
    int64_t tasks;
    int64_t each;
    bool is_implied = pairs_get(&job->spellings, SPELT_SPREAD) && shape.min_nodes == 1 &&
                      shape.tasks > 1 && shape.max_nodes == shape.tasks;
    if (text && number_scan(&text, &tasks) && *text == ',' && number_parse(text + 1, &each) &&
        is_count(tasks) && is_count(each)) {
        shape.tasks = tasks;
        shape.tasks_per_node = each;
        is_implied = shape.max_nodes == shape_nodes_for_tasks(&shape);
    }
    if (is_implied)
        shape.min_nodes = shape.max_nodes = 0;
    return shape;
}

/* A new Gres replaces the count for each node, and if it names GPUs, the total too. */
static void take_gres(const struct job *job, unsigned named, struct gpu_wish *wish,
                      struct shape *shape)
{
    int64_t on_node = gres_gpus(&job->demand.node_resources);
    int64_t tasks_per_gpu = spelt_count(job, "demand.ntasks-per-gpu");
    wish->per_node.count = 0;
    if (!on_node)
        return;
    if (tasks_per_gpu && !(named & NAMED_TASKS)) {
        shape->tasks_per_node = tasks_per_gpu * on_node;
        shape->tasks = 0;
    }
    wish->total = (struct gpu_count){0};
}

static void keep_spellings(const struct strings *before, unsigned named, struct job *job)
{
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (!(kept[i].replaced_by & named))
            pairs_set(&job->spellings, kept[i].spelling, pairs_get(before, kept[i].spelling));
}

bool reshape(struct job *job, struct shape shape, unsigned named, int64_t gpus_before,
             struct error *err)
{
    bool overcommits = pairs_get(&job->spellings, SPELT_OVERCOMMIT);
    bool spreads = pairs_get(&job->spellings, SPELT_SPREAD);
    int64_t uneven_share = job->demand.gpus ? gpus_before : 0;
    struct strings before = {0};
    VEC_EACH (spelling, &job->spellings)
        strings_add(&before, *spelling);
    struct gpu_wish wish = gpu_wish_take_back(job, named & NAMED_GRES);
    if (named & NAMED_GRES)
        take_gres(job, named, &wish, &shape);
    if (named & NAMED_CPUS)
        shape.cpus_per_task *= MAX_OF(spelt_count(job, "demand.core-threads"), 1);
    if (spreads && !wish.total.count)
        shape_spread(&shape);
    bool ok = gpu_wish_apply_again(&wish, overcommits ? shape_overcommitted(&shape) : shape,
                                   uneven_share, job, err);
    if (spreads)
        demand_spread_evenly(&job->demand);
    if (overcommits)
        shape_spell_overcommit(&shape, job);
    keep_spellings(&before, named, job);
    strings_free(&before);
    return ok;
}

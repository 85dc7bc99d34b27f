/* Which of its step's GPUs a task sees. */

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/task.h"
#include "base/ranges.h"
#include "model/topology.h"

static void take_closest(const struct task_start *start, struct spans *own)
{
    const struct order *order = start->launch->order;
    struct ints indices = {0};
    struct spans slots = {0};
    spans_expand(&order_part(order)->gpus, &indices);
    task_slots(start, &slots);
    for (size_t i = 0; i < indices.count; i++)
        if (spans_contain(&start->order->part.gpus, (int64_t)i) &&
            (size_t)indices.items[i] < order->gpus.count &&
            spans_overlap(&order->gpus.items[indices.items[i]].slots, &slots))
            spans_add(own, (int64_t)i);
    VEC_FREE(&slots);
    VEC_FREE(&indices);
}

static bool take_listed(const struct task_start *start, struct spans *own, struct error *err)
{
    const struct strings *lists = &start->plan->gpu_binding.lists;
    const char *list = lists->count ? lists->items[(size_t)start->index % lists->count] : "";
    struct ints all = {0};
    struct ints places = {0};
    spans_expand(&start->order->part.gpus, &all);
    bool ok = ranges_parse(list, MOST_NODE_GPUS, &places, err);
    VEC_EACH (place, &places) {
        ok = ok && ((size_t)*place < all.count ||
                    FAIL(err, ERR_USAGE,
                         "cannot bind to GPU %" PRId64 ": the step has %zu on this node, from 0",
                         *place, all.count));
        if (ok)
            spans_add(own, all.items[*place]);
    }
    VEC_FREE(&places);
    VEC_FREE(&all);
    return ok;
}

bool task_gpus(const struct task_start *start, struct spans *own, struct error *err)
{
    const struct gpu_binding *binding = &start->plan->gpu_binding;
    const struct step_part *part = &start->order->part;
    int64_t tasks = spans_size(&part->tasks);
    int64_t count = MAX_OF(binding->count, 1);
    if (!part->gpus.count)
        return true;
    if (binding->way == GPUS_LISTED)
        return take_listed(start, own, err);
    if (binding->way == GPUS_AS_ASKED && start->order->gpus_per_task)
        topology_deal(&part->gpus, start->index, tasks, start->order->gpus_per_task, own);
    else if (binding->way == GPUS_EACH)
        topology_deal(&part->gpus, start->index, tasks, count, own);
    else if (binding->way == GPUS_SHARED)
        topology_deal(&part->gpus, start->index / count, tasks, 1, own);
    else if (binding->way == GPUS_CLOSEST)
        take_closest(start, own);
    if (!own->count)
        spans_unite(own, &part->gpus);
    return true;
}

void task_show_gpus(const struct task_start *start, const struct strings *env)
{
    if (start->plan->gpu_binding.show)
        dprintf(STDERR_FILENO, "gpu-bind: %s, task %" PRId64 ": GPUs %s\n", start->order->part.node,
                start->number, text_or(pairs_get(env, "SLURM_STEP_GPUS"), "none"));
}

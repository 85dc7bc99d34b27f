#include "sim/workload.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/tree.h"

void workload_init(struct workload *workload)
{
    *workload = (struct workload){0};
    object_init(&reply_schema, &workload->cluster);
    object_init(&reply_schema, &workload->history);
}

static int compare_arrivals(const void *left, const void *right)
{
    const struct arrival *a = left;
    const struct arrival *b = right;
    if (a->submit != b->submit)
        return compare_ints(a->submit, b->submit);
    return a->order != b->order ? compare_ints(a->order, b->order) : compare_ints(a->id, b->id);
}

void workload_sort(struct workload *workload)
{
    if (workload->arrivals.count)
        qsort(workload->arrivals.items, workload->arrivals.count, sizeof(struct arrival),
              compare_arrivals);
}

/* By SplitMix64's mixing. */
double workload_draw(int64_t seed, size_t index)
{
    uint64_t x = (uint64_t)seed * 0xd1342543de82ef95U + (index + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return ldexp((double)((x ^ x >> 31) >> 11), -53);
}

bool workload_split(struct workload *workload, int64_t count, struct error *err)
{
    struct nodes *nodes = &workload->cluster.nodes;
    if (count > workload->procs)
        return FAIL(err, ERR_USAGE,
                    "--nodes is %" PRId64 ", but there are %" PRId64 " processors: give fewer",
                    count, workload->procs);
    for (int64_t i = 0; i < count; i++) {
        struct node *node = i ? objects_add(&node_schema, nodes) : nodes->items;
        text_give(&node->name, text_format("node%" PRId64, i + 1));
        node->facts.cpus = workload->procs / count + (i < workload->procs % count);
    }
    return true;
}

void workload_free(struct workload *workload)
{
    free(workload->name);
    VEC_FREE(&workload->arrivals);
    object_free(&reply_schema, &workload->cluster);
    object_free(&reply_schema, &workload->history);
}

struct schedule *schedules_add(struct schedules *schedules, const struct workload *workload)
{
    struct schedule *schedule = VEC_ADD(schedules);
    schedule->procs = workload->procs;
    schedule->stays = mem_alloc(workload->arrivals.count, sizeof *schedule->stays);
    return schedule;
}

void schedules_free(struct schedules *schedules)
{
    VEC_EACH (schedule, schedules) {
        free(schedule->label);
        free(schedule->preempt_order);
        free(schedule->stays);
    }
    VEC_FREE(schedules);
}

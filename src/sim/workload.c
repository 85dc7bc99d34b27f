#include "sim/workload.h"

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

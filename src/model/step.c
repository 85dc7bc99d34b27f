#include "model/step.h"

#include <signal.h>

#include "base/limits.h"
#include "base/tree.h"

enum { MOST_COUNT = 1 << 20 };

const char *const distribution_words[] = {"block", "cyclic", "plane", "arbitrary", NULL};

static const struct attr demand_attrs[] = {
    {ATTR(struct step_demand, 1, tasks, INT), .max = MOST_STEP_TASKS},
    {ATTR(struct step_demand, 2, min_nodes, INT), .max = MOST_COUNT},
    {ATTR(struct step_demand, 3, max_nodes, INT), .max = MOST_COUNT},
    {ATTR(struct step_demand, 4, per_node, INT), .max = MOST_NODE_TASKS},
    {ATTR(struct step_demand, 5, cpus_per_task, INT), .max = MOST_COUNT},
    {ATTR(struct step_demand, 6, mem_per_node, SIZE), .max = MOST_MEM},
    {ATTR(struct step_demand, 7, mem_per_cpu, SIZE), .max = MOST_MEM},
    {ATTR(struct step_demand, 8, gpus, INT), .max = MOST_COUNT},
    {ATTR(struct step_demand, 9, gpus_per_node, INT), .max = MOST_COUNT},
    {ATTR(struct step_demand, 10, gpus_per_task, INT), .max = MOST_COUNT},
    {ATTR(struct step_demand, 11, no_gpus, BOOL)},
    {ATTR(struct step_demand, 12, hosts, STRINGS)},
    {ATTR(struct step_demand, 13, excluded_hosts, STRINGS)},
    {ATTR(struct step_demand, 14, relative, INT), .initial = UNSET},
    {ATTR(struct step_demand, 15, distribution, ENUM), .words = distribution_words},
    {ATTR(struct step_demand, 16, plane, INT), .max = MOST_STEP_TASKS},
    {ATTR(struct step_demand, 17, exact, BOOL)},
    {ATTR(struct step_demand, 18, overlap, BOOL)},
    {ATTR(struct step_demand, 19, overcommit, BOOL)},
    {ATTR(struct step_demand, 20, gpu_type, TEXT), .max = JOB_NAME_LIMIT},
};
static const struct schema step_demand_schema = SCHEMA("demand", struct step_demand, demand_attrs);

static const struct attr part_attrs[] = {
    {ATTR(struct step_part, 1, node, TEXT)},
    {ATTR(struct step_part, 2, rank, INT)},
    {ATTR(struct step_part, 3, tasks, OBJECTS), .schema = &span_schema},
    {ATTR(struct step_part, 4, slots, OBJECTS), .schema = &span_schema},
    {ATTR(struct step_part, 5, mem, SIZE)},
    {ATTR(struct step_part, 6, gpus, OBJECTS), .schema = &span_schema},
    {ATTR(struct step_part, 7, ended, BOOL)},
    {ATTR(struct step_part, 8, usage, OBJECT), .schema = &usage_schema},
};
const struct schema step_part_schema = SCHEMA("part", struct step_part, part_attrs);

#define STEP_ID .min = STEP_BATCH, .max = INT64_MAX

static const struct attr step_attrs[] = {
    {ATTR(struct step, 1, job, INT)},
    {ATTR(struct step, 2, run, INT)},
    {ATTR(struct step, 3, id, INT), STEP_ID},
    {ATTR(struct step, 4, name, TEXT), .max = JOB_NAME_LIMIT},
    {ATTR(struct step, 5, key, TEXT), .max = JOB_NAME_LIMIT},
    {ATTR(struct step, 6, client, INT)},
    {ATTR(struct step, 7, demand, OBJECT), .schema = &step_demand_schema},
    {ATTR(struct step, 8, walltime, DURATION), .max = MOST_SECONDS},
    {ATTR(struct step, 9, tasks, INT)},
    {ATTR(struct step, 10, parts, OBJECTS), .schema = &step_part_schema},
    {ATTR(struct step, 11, started, TIME)},
    {ATTR(struct step, 12, ended, TIME)},
    {ATTR(struct step, 13, outcome, ENUM), .words = outcome_words},
    {ATTR(struct step, 14, exit_code, INT)},
    {ATTR(struct step, 15, exit_signal, INT)},
    {ATTR(struct step, 16, note, TEXT)},
    {ATTR(struct step, 17, signal, INT)},
    {ATTR(struct step, 18, signal_serial, INT)},
    {ATTR(struct step, 19, issued, INT)},
    {ATTR(struct step, 20, deserted, BOOL)},
};
const struct schema step_schema = SCHEMA("step", struct step, step_attrs);

static const struct attr filter_attrs[] = {
    {ATTR(struct step_filter, 1, after_job, INT)},
    {ATTR(struct step_filter, 2, after_run, INT)},
    {ATTR(struct step_filter, 3, after_id, INT), STEP_ID},
    {ATTR(struct step_filter, 4, finished, BOOL)},
};
const struct schema step_filter_schema = SCHEMA("filter", struct step_filter, filter_attrs);

static const struct attr order_attrs[] = {
    {ATTR(struct step_order, 1, id, INT)},
    {ATTR(struct step_order, 2, index, INT)},
    {ATTR(struct step_order, 3, nodes, INT)},
    {ATTR(struct step_order, 4, tasks, INT)},
    {ATTR(struct step_order, 5, cpus_per_task, INT)},
    {ATTR(struct step_order, 6, gpus_per_task, INT)},
    {ATTR(struct step_order, 7, walltime, DURATION)},
    {ATTR(struct step_order, 8, part, OBJECT), .schema = &step_part_schema},
    {ATTR(struct step_order, 9, stop, ENUM), .words = outcome_words},
    {ATTR(struct step_order, 10, signal, INT)},
    {ATTR(struct step_order, 11, signal_serial, INT)},
    {ATTR(struct step_order, 12, forget, BOOL)},
    {ATTR(struct step_order, 13, deserted, BOOL)},
};
const struct schema step_order_schema = SCHEMA("step order", struct step_order, order_attrs);

static const struct attr status_attrs[] = {
    {ATTR(struct step_status, 1, id, INT)},
    {ATTR(struct step_status, 2, usage, OBJECT), .schema = &usage_schema},
    {ATTR(struct step_status, 3, outcome, ENUM), .words = outcome_words},
    {ATTR(struct step_status, 4, exit_code, INT), .max = UINT8_MAX},
    {ATTR(struct step_status, 5, exit_signal, INT), .max = NSIG - 1},
    {ATTR(struct step_status, 6, note, TEXT)},
    {ATTR(struct step_status, 7, stopping, ENUM), .words = outcome_words},
};
const struct schema step_status_schema = SCHEMA("step status", struct step_status, status_attrs);

int step_compare(const struct step *a, const struct step *b)
{
    if (a->job != b->job)
        return compare_ints(a->job, b->job);
    return a->run != b->run ? compare_ints(a->run, b->run) : compare_ints(a->id, b->id);
}

void step_hosts(const struct step *step, struct strings *hosts)
{
    VEC_EACH (part, &step->parts)
        strings_add(hosts, part->node);
}

int64_t step_exit_status(int64_t exit_code, int64_t exit_signal)
{
    return exit_signal ? 128 + exit_signal : exit_code;
}

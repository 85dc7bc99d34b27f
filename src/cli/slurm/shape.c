#include "cli/slurm/shape.h"

#include <inttypes.h>
#include <stdlib.h>

#define TASKS "demand.ntasks"
#define TASKS_PER_NODE "demand.ntasks-per-node"
#define CPUS_PER_TASK "demand.cpus-per-task"

static int64_t if_given(const struct job *job, const char *spelling, int64_t count)
{
    return job->dialect != DIALECT_SLURM || pairs_get(&job->spellings, spelling) ? count : 0;
}

struct shape shape_of(const struct job *job)
{
    const struct demand *demand = &job->demand;
    return (struct shape){
        .min_nodes = demand->min_nodes,
        .max_nodes = demand->max_nodes,
        .tasks = if_given(job, TASKS, demand->chunks.items[0].count),
        .tasks_per_node = if_given(job, TASKS_PER_NODE, demand->per_node),
        .cpus_per_task = if_given(job, CPUS_PER_TASK, MAX_OF(demand->chunks.items[0].cpus, 0)),
    };
}

static void spell(struct job *job, const char *spelling, int64_t count)
{
    if (count && job->dialect == DIALECT_SLURM)
        strings_give(&job->spellings, text_format("%s=%" PRId64, spelling, count));
}

static void respell(const struct shape *shape, struct job *job)
{
    job_drop_demand_spellings(job);
    spell(job, TASKS, shape->tasks);
    spell(job, TASKS_PER_NODE, shape->tasks_per_node);
    spell(job, CPUS_PER_TASK, shape->cpus_per_task);
}

void shape_apply(const struct shape *shape, struct job *job)
{
    struct demand *demand = &job->demand;
    struct chunk *task = &demand->chunks.items[0];
    int64_t on_each = MAX_OF(shape->tasks_per_node, 1);
    demand->min_nodes = shape->min_nodes;
    demand->max_nodes = shape->max_nodes;
    demand->per_node = shape->tasks_per_node;
    task->count = shape->tasks;
    if (shape->cpus_per_task)
        task->cpus = shape->cpus_per_task;
    if (shape->tasks) {
        /* Every node needs a task. */
        demand->min_nodes = MIN_OF(shape->min_nodes, shape->tasks);
        demand->max_nodes = MIN_OF(shape->max_nodes, shape->tasks);
    } else if (shape->min_nodes) {
        demand->per_node = on_each;
    } else {
        task->count = on_each * MAX_OF((int64_t)demand->required_hosts.count, 1);
    }
    respell(shape, job);
}

int64_t shape_nodes_for_tasks(const struct shape *shape)
{
    int64_t each = shape->tasks_per_node;
    return each ? (shape->tasks + each - 1) / each : 0;
}

struct shape shape_overcommitted(const struct shape *asked)
{
    int64_t tasks = asked->tasks ? asked->tasks : INT64_MAX;
    return (struct shape){
        .min_nodes =
            MIN_OF(asked->min_nodes ? asked->min_nodes : shape_nodes_for_tasks(asked), tasks),
        .max_nodes =
            MIN_OF(asked->min_nodes ? asked->max_nodes : shape_nodes_for_tasks(asked), tasks),
        .cpus_per_task = asked->cpus_per_task,
    };
}

void demand_spread_evenly(struct demand *demand)
{
    if (!demand->per_node && demand->min_nodes > 1)
        demand->per_node = (demand_chunks(demand) + demand->min_nodes - 1) / demand->min_nodes;
}

void shape_spread(struct shape *shape)
{
    if (shape->tasks && !shape->max_nodes) {
        shape->min_nodes = 1;
        shape->max_nodes = shape->tasks;
    }
}

void shape_spell_overcommit(const struct shape *asked, struct job *job)
{
    strings_give(&job->spellings, text_format(SPELT_OVERCOMMIT "=%" PRId64 ",%" PRId64,
                                              asked->tasks, asked->tasks_per_node));
}

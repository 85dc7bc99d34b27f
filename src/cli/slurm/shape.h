/* Slurm's counts of nodes, tasks and CPUs, and the demand that they come to. A chunk is a task. */
#pragma once

#include "model/job.h"

/* 0: not given. */
struct shape {
    int64_t min_nodes;
    int64_t max_nodes;
    int64_t tasks;
    int64_t tasks_per_node;
    int64_t cpus_per_task;
};

/* These two need a demand with one group of chunks. */
struct shape shape_of(const struct job *job);
/* Also records which counts were given, since the job's variables depend on that. */
void shape_apply(const struct shape *shape, struct job *job);

/* 0 without a count of tasks for each node. */
int64_t shape_nodes_for_tasks(const struct shape *shape);

/* --overcommit takes one task's CPUs on each node, so the counts of tasks are recorded apart. */
#define SPELT_OVERCOMMIT "demand.overcommit"
struct shape shape_overcommitted(const struct shape *asked);
void shape_spell_overcommit(const struct shape *asked, struct job *job);

/* --spread-job. With no count of nodes, the job may have one for each task. */
#define SPELT_SPREAD "demand.spread-job"
void shape_spread(struct shape *shape);
/* No node gets more than its share would be on the fewest that the job may have. */
void demand_spread_evenly(struct demand *demand);

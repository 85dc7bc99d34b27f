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

/* scontrol update of a job's counts: its demand is made anew as sbatch would make it, from the new
 * counts and the options that its record keeps. */
#pragma once

#include "cli/slurm/gpu_wish.h"

/* What an update may name, in place of an option that implied it. */
enum named {
    NAMED_TASKS = 1 << 0,
    NAMED_CPUS = 1 << 1,
    NAMED_GRES = 1 << 2,
    NAMED_NODES = 1 << 3,
};

/* The counts as the user gave them. Under --overcommit those are not the demand's. */
struct shape shape_as_asked(const struct job *job);
/* `gpus_before` is the job's count on each node before the update. */
bool reshape(struct job *job, struct shape shape, unsigned named, int64_t gpus_before,
             struct error *err);

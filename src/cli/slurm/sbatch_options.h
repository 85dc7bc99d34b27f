/* The options of sbatch, and what they fill. */
#pragma once

#include "cli/slurm/program.h"
#include "cli/slurm/shape.h"
#include "model/request.h"

struct sbatch {
    struct request request; /* its folder and file names are as given, until all options are in */
    struct context context;
    struct shape shape;
    int64_t gpus; /* in all */
    int64_t gpus_per_node;
    int64_t gpus_per_task;
    char *export;
    bool wrapped;
    bool parsable;
    bool quiet;
    bool wait;
    bool test_only;
    bool ignore_pbs;
};

extern const struct program sbatch_program;

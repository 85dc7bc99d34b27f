/* The options of sbatch, and what they fill. */
#pragma once

#include "cli/slurm/program.h"
#include "cli/slurm/shape.h"
#include "model/request.h"

struct sbatch {
    struct request request; /* its folder and file names are as given, until all options are in */
    struct context context;
    struct shape shape;
    char *export;
    bool wrapped;
    bool parsable;
    bool quiet;
    bool wait;
    bool ignore_pbs;
};

extern const struct program sbatch_program;

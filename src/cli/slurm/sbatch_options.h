/* The options of sbatch alone, and what they fill. */
#pragma once

#include "cli/slurm/job_draft.h"

struct sbatch {
    struct job_draft draft;
    char *export;
    bool wrapped;
    bool parsable;
    bool wait;
    bool test_only;
    bool ignore_pbs;
};

extern const struct draft_command sbatch_command;

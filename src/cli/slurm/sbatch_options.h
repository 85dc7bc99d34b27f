/* The options of sbatch alone, and what they fill. */
#pragma once

#include "cli/slurm/job_draft.h"

struct sbatch {
    struct job_draft draft;
    char *export;
    struct strings exported; /* by --export-file */
    bool has_export_file;
    bool wrapped;
    bool parsable;
    bool wait;
    bool test_only;
    bool ignore_pbs;
    int pbs_queue_line; /* where #PBS -q stands, or 0 */
};

extern const struct option_table sbatch_options;
extern const struct draft_command sbatch_command;

/* Says where in the script an error lies. */
void sbatch_point_at_line(const struct sbatch *sbatch, int number);

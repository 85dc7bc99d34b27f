/* sacct: what its command line asks for. */
#pragma once

#include "cli/slurm/sacct_files.h"
#include "cli/slurm/sacct_filters.h"
#include "cli/slurm/sacct_table.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/step_rows.h"

struct sacct {
    struct selection selection;
    struct sacct_filters filters;
    struct sacct_table table;
    unsigned statuses; /* tested against the period, so not part of the selection */
    int64_t start;     /* the period; UNSET until it is given or settled */
    int64_t end;
    bool all_users;
    bool no_steps;
    bool duplicates;
    bool each_task;
    bool truncates;
    bool json;
    enum sacct_file file;
    struct step_listing steps;
};

#include "cli/slurm/commands.h"

const struct command slurm_commands[] = {
    {"sbatch", sbatch_main, "submit a batch script"},
    {"scancel", scancel_main, "end or signal jobs"},
    {"squeue", squeue_main, "list jobs"},
    {0},
};

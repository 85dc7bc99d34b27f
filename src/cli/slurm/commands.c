#include "cli/slurm/commands.h"

const struct command slurm_commands[] = {
    {"sbatch", sbatch_main, "submit a batch script"},
    {0},
};

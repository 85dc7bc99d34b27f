#include "cli/slurm/commands.h"

const struct command slurm_commands[] = {
    {0},
};

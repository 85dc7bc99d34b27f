#include "cli/pbs/commands.h"

const struct command pbs_commands[] = {
    {0},
};

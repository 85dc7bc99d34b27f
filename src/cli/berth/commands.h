/* The `berth` command and its subcommands. */
#pragma once

#include "cli/shared/command.h"

int berth_main(int argc, char **argv);

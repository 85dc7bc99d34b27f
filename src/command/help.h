/* Finding a command by its words, to print its whole manual. */
#pragma once

#include "command/manual.h"

/* NULL if there is none. So may `commands` be. */
const struct command *command_find(const struct command *commands, const char *name);
/* Looks among the tables of programs, which end in NULL, and then among berth's subcommands. The
 * words end in NULL too. Returns the exit status. */
int help_print(const struct command *const *programs, const struct command *subcommands,
               char *const *words);

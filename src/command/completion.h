/* Scripts that complete a command's options and subcommands in a shell. */
#pragma once

#include "command/manual.h"

void completion_print_bash(const struct command *command, FILE *out);
void completion_print_zsh(const struct command *command, FILE *out);

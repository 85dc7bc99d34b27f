/* `berth hook` and its subcommands. */
#pragma once

#include "cli/berth/commands.h"
#include "model/request.h"

int berth_hook(int argc, char **argv);
int berth_hook_test(int argc, char **argv);

/* As the calls of cli/shared/client.h. With no name, all. */
bool hook_list(const char *name, struct reply *reply);
/* A hook's text, made printable, with `lead` before its first line and the others indented. */
void hook_print_lines(const char *lead, const char *text);

/* What the subcommands of `berth` and `berthd` share: choosing one, its options, and its errors. */
#pragma once

#include "command/manual.h"

enum { BERTH_EXIT_USAGE = 2 };

/* Runs the one of the manual's commands that argv[1] names, or lists them.  */
int berth_choose(const struct manual *manual, int argc, char **argv);
/* Applies a subcommand's options to `state`, and exits on --help or a mistake. With NULL
 * `operands`, there may be none. */
void berth_parse(const struct manual *manual, int argc, char **argv, void *state,
                 struct strings *operands);
/* Every user can read a command line, so this blanks each word that may hold a token or a password.
 * Call it once they have been read. */
void berth_hide_secrets(int argc, char **argv);
/* Prints the error, and returns the exit status for it. */
int berth_fail(const struct error *err);
/* For a mistake that berth_parse() could not see. */
_Noreturn void berth_fail_usage(const struct manual *manual, const struct error *err);
/* Names the program in messages and help, if it is not `berth`. */
void berth_call_as(const char *name);

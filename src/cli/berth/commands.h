/* The `berth` command and its subcommands. */
#pragma once

#include "cli/shared/command.h"
#include "cli/shared/options.h"

int berth_main(int argc, char **argv);

int berth_up(int argc, char **argv);
int berth_down(int argc, char **argv);
int berth_each(int argc, char **argv);
int berth_roll(int argc, char **argv);
int berth_status(int argc, char **argv);
int berth_jobs(int argc, char **argv);
int berth_hand_over(int argc, char **argv);
int berth_value(int argc, char **argv);
int berth_why(int argc, char **argv);
int berth_usage(int argc, char **argv);

enum { BERTH_EXIT_USAGE = 2 };

bool berth_is_help(const char *word);

struct usage_text {
    const char *synopsis; /* what follows "berth " */
    const char *about;
    struct option_table options;
    enum option_order order;
};

/* Applies a subcommand's options to `state`, and exits on --help or a mistake. With NULL
 * `operands`, there may be none. */
void berth_parse(const struct usage_text *usage, int argc, char **argv, void *state,
                 struct strings *operands);
/* Runs the one of a subcommand's own commands that argv[1] names, or lists them and says `more`. */
int berth_choose(const struct command *commands, size_t count, int argc, char **argv,
                 const char *more);
/* Prints the error, and returns the exit status for it. */
int berth_fail(const struct error *err);

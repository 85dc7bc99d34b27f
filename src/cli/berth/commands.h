/* The `berth` command and its subcommands. */
#pragma once

#include "cli/shared/manual.h"

int berth_main(int argc, char **argv);

int berth_up(int argc, char **argv);
int berth_help(int argc, char **argv);
int berth_down(int argc, char **argv);
int berth_each(int argc, char **argv);
int berth_roll(int argc, char **argv);
int berth_status(int argc, char **argv);
int berth_jobs(int argc, char **argv);
int berth_hand_over(int argc, char **argv);
int berth_value(int argc, char **argv);
int berth_why(int argc, char **argv);
int berth_usage(int argc, char **argv);

extern const struct manual berth_manual;
extern const struct manual berth_help_manual;
extern const struct manual berth_up_manual;
extern const struct manual berth_down_manual;
extern const struct manual berth_token_manual;
extern const struct manual berth_cert_manual;
extern const struct manual berth_status_manual;
extern const struct manual berth_jobs_manual;
extern const struct manual berth_each_manual;
extern const struct manual berth_roll_manual;
extern const struct manual berth_hook_manual;
extern const struct manual berth_hook_test_manual;
extern const struct manual berth_import_manual;
extern const struct manual berth_config_manual;
extern const struct manual berth_config_log_manual;
extern const struct manual berth_sim_manual;
extern const struct manual berth_value_manual;
extern const struct manual berth_usage_manual;
extern const struct manual berth_why_manual;

enum { BERTH_EXIT_USAGE = 2 };

bool berth_is_help(const char *word);

/* Applies a subcommand's options to `state`, and exits on --help or a mistake. With NULL
 * `operands`, there may be none. */
void berth_parse(const struct manual *manual, int argc, char **argv, void *state,
                 struct strings *operands);
/* Runs the one of the manual's commands that argv[1] names, or lists them. */
int berth_choose(const struct manual *manual, int argc, char **argv);
/* Prints the error, and returns the exit status for it. */
int berth_fail(const struct error *err);

/* Commands read a line at a time, as scontrol, sacctmgr and sreport do when they are given none. */
#pragma once

#include "command/options.h"

/* Returns an exit status. There is at least one word. */
typedef int line_runner(void *state, const struct strings *words);

/* Runs `operands`; or if there are none, each line of standard input until quit or exit, where !!
 * repeats a line. Fails if any did. */
int prompt_run(line_runner *run, void *state, const struct strings *operands);

/* Applies words such as start=today or tree, by the first row whose name starts so. */
bool prompt_read_conditions(const struct option_table *conditions, void *state, char *const *words,
                            size_t count, struct error *err);
bool prompt_set_date(void *when, const char *value, struct error *err);
/* A flag's whole name, alone on a line, sets it. False for any other words. */
bool prompt_set_flag(const struct option_table *options, void *state, const struct strings *words);

/* Splits at any of `separators` that is outside quotes, and drops the quotes. Within them, \xNN is
 * a byte. A # that starts a word begins a comment. */
bool split_quoted(const char *text, const char *separators, struct strings *words,
                  struct error *err);

/* What every PBS command does with its command line: --help, --version and usage errors, and the
 * variables that name a server. */
#pragma once

#include "base/version.h"
#include "command/manual.h"
#include "notation/pbs_job.h"

struct syntax {
    const struct manual *manual;
    enum option_order order;
    int bad_status; /* the exit status of a usage error */
    bool is_local;  /* it works on this host's jobs, whatever server the variables name */
};

/* The value of the last use of the option, "" if it takes none, or NULL if it was not given. */
const char *usage_value(const struct command_line *line, char letter);

/* Scans the arguments into `line`. False if the command is over, with its exit status: it has
 * answered --help or --version, or reported a mistake. */
bool usage_scan(const struct syntax *syntax, int argc, char **argv, struct command_line *line,
                int *status);
/* The same, and applies the options to `state`. Those with no effect get a warning. */
bool usage_parse(const struct syntax *syntax, int argc, char **argv, void *state,
                 struct command_line *line, int *status);

/* Prints the usage, then `cause` unless it is NULL. Returns the exit status. */
int usage_fail(const struct syntax *syntax, const char *cause);
/* Reports an option that could not be applied; `where` may name its place in a script. */
int usage_fail_option(const struct syntax *syntax, const struct option_def *def,
                      const struct error *err, const char *where);

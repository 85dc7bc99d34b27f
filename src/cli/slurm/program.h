/* What the Slurm commands do alike: reading a command line, --help and --version, and wording
 * errors as Slurm does, since scripts match on its text. */
#pragma once

#include "cli/shared/options.h"
#include "model/job.h"

#define SLURM_RELEASE "22.05.8" /* the one whose behaviour these commands follow */

#define INVALID_GRES "Invalid generic resource (gres) specification"
#define INVALID_LICENSE "Invalid license specification"

/* An error's subject may choose how its lines begin, in place of "sbatch: error: ". */
#define AS_FATAL "fatal" /* "sbatch: fatal: " */
#define AS_BARE "bare"   /* nothing */

struct program {
    const char *usage; /* what follows the name in --help */
    struct option_table options;
    enum option_order order;
    int usage_status; /* the exit status after an unknown option */
};

/* In place of an exit status: the command has more to do. */
enum { GO_ON = -1 };

/* Scans the arguments into `line`, and answers --help and --version. Returns a status or GO_ON. */
int program_scan(const struct program *program, char **argv, struct command_line *line);
/* The same, then applies variables and options to `state`. The caller frees `operands`. If that is
 * NULL, the command takes none. */
int program_start(const struct program *program, char **argv, void *state,
                  struct strings *operands);
void program_print_help(const struct program *program);
void program_print_version(void);

/* Each of these prints to standard error and returns 1, the usual exit status. */
PRINTF_LIKE(1) int complain(const char *format, ...);
int complain_of(const struct error *err);
/* After options_scan() or options_apply() has failed. */
int complain_of_scan(const struct error *err);
int complain_of_use(const struct option_use *use, const struct error *err);
/* A refusal by the server: Slurm's words after `lead`, then the cause where those do not say it. */
int complain_of_refusal(const char *lead, const struct error *err);

const char *refusal_words(const struct error *err);
void refusal_explain(const struct error *err);

/* For an option that asks for what Berth always does. */
bool option_already_so(void *state, const char *value, struct error *err);
/* For one that it would be wrong to pass over. */
bool option_refuse(void *state, const char *value, struct error *err);
bool option_check_cluster(void *state, const char *value, struct error *err);

// clang-format off
#define PROGRAM_ROWS(help_letter) \
    {help_letter, "help", OPTION_FLAG, option_already_so, .help = "print this help"}, \
    {0, "usage", OPTION_FLAG, option_already_so}, \
    {'V', "version", OPTION_FLAG, option_already_so, .help = "print the version"}, \
    {'M', "clusters", OPTION_VALUE, option_check_cluster, .example = CLUSTER_NAME}
// clang-format on

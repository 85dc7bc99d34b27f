/* What the Slurm commands do alike: reading a command line, --help and --version, and wording
 * errors as Slurm does, since scripts match on its text. */
#pragma once

#include "command/manual.h"
#include "model/request.h"

#define SLURM_RELEASE "22.05.8" /* the one whose behaviour these commands follow */

#define BATCH_REFUSED "Batch job submission failed: "
#define INVALID_GRES "Invalid generic resource (gres) specification"
#define INVALID_LICENSE "Invalid license specification"

/* An error's subject may choose how its lines begin, in place of "sbatch: error: ". */
#define AS_FATAL "fatal" /* "sbatch: fatal: " */
#define AS_BARE "bare"   /* nothing */

struct program {
    struct option_table options;
    enum option_order order;
    int usage_status; /* the exit status after an unknown option */
    const struct manual *manual;
};

/* In place of an exit status: the command has more to do. */
enum { GO_ON = -1 };

/* Scans the arguments into `line`, and answers --help and --version. Returns a status or GO_ON. */
int program_scan(const struct program *program, char **argv, struct command_line *line);
/* The same, then applies variables and options to `state`. The caller frees `operands`. If that is
 * NULL, the command takes none. */
int program_start(const struct manual *manual, char **argv, void *state, struct strings *operands);
void program_print_version(void);
/* Whether the option is a flag, and its variable says no. */
bool variable_turns_off(const struct option_def *def);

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

/* Asks the server whether the list names this cluster alone. */
bool option_check_cluster(void *state, const char *value, struct error *err);
/* The cluster's name if -M was given; else NULL. */
const char *chosen_cluster(void);
/* "CLUSTER: name", with which -M opens a listing. */
void chosen_cluster_print(void);
const char *cluster_name(const struct reply *reply);

// clang-format off
#define PROGRAM_ROWS(help_letter) \
    {help_letter, "help", OPTION_FLAG, option_already_so, .help = "print a summary"}, \
    {0, "usage", OPTION_FLAG, option_already_so}, \
    {'V', "version", OPTION_FLAG, option_already_so, .help = "print the version"}, \
    {'M', "clusters", OPTION_VALUE, option_check_cluster, 0, CLUSTER_NAME, \
     "this cluster's own name, or all", "SLURM_CLUSTERS", \
     "the name is the server's cluster_name, and no other cluster can be reached"}, \
    {0, "cluster", OPTION_VALUE, option_check_cluster, 0, CLUSTER_NAME}

/* A flag that asks for what is always so. */
#define ALREADY_SO(what, name) OPTION_FLAG, option_already_so, .help = (what), .variable = (name)
#define FEDERATION_ROWS(prefix) \
    {0, "federation", ALREADY_SO("every cluster, of which there is one", prefix "_FEDERATION")}, \
    {0, "local", ALREADY_SO("only this cluster, as always", prefix "_LOCAL")}
#define SIBLING_ROW(prefix) \
    {0, "sibling", ALREADY_SO("a job's copies in other clusters: it has none", prefix "_SIBLING")}
#define VERBOSE_ROW {'v', "verbose", OPTION_FLAG, OPTION_NO_EFFECT("there is no more to tell")}
// clang-format on

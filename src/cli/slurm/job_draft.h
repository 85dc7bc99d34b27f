/* A job as sbatch, srun and salloc put it together, from the options that they share and from each
 * one's own. A function that returns an int gives GO_ON, or else an exit status after a message. */
#pragma once

#include "cli/slurm/gpu_wish.h"
#include "cli/slurm/program.h"
#include "cli/slurm/shape.h"
#include "model/request.h"
#include "model/step.h"

#define BATCH_REFUSED "Batch job submission failed: "

#define ROW_FLAG(offset) OPTION_FLAG, option_set_flag, offset
#define ROW_VALUE(apply, offset) OPTION_VALUE, apply, offset

/* A second variable for an option. */
struct other_variable {
    const char *name;
    const char *option;
    bool outranks; /* else it counts only if the usual one is not set */
};

struct draft_command {
    const char *usage;
    /* Each replaces a shared row of the same name. Their state must begin with the draft. */
    struct option_table own;
    const char *prefix;                           /* of the shared options' variables */
    const struct other_variable *other_variables; /* ends in {NULL}; may be NULL */
    const char *refused;                          /* what comes before the cause of a refusal */
};

struct option_rows {
    VEC_FIELDS(struct option_def);
};

struct job_draft {
    struct request request; /* its folder and file names are as given, until all options are in */
    struct context context;
    struct shape shape;
    struct gpu_wish gpus;
    enum distribution distribution; /* these two are for its steps */
    int64_t plane;
    bool quiet;
    bool overcommit;   /* these two are only for srun and salloc */
    int64_t immediate; /* seconds; 0: it waits for as long as it takes */

    const struct draft_command *command;
    struct command_line line;
    struct program program;
    struct option_rows rows;  /* the program's options, */
    struct strings variables; /* and the names that they point to */
};

extern const struct option_table job_draft_options;

/* Scans the arguments into the zeroed draft's `line`. Free the draft whatever the result. */
int job_draft_start(struct job_draft *draft, const struct draft_command *command, char **argv);
void job_draft_free(struct job_draft *draft);

/* `bad_line`, unless NULL, gets the line in the script of an option that fails. */
int job_draft_apply(struct job_draft *draft, const struct command_line *line, int *bad_line);
/* The variables, then the command line. */
int job_draft_apply_all(struct job_draft *draft);
/* Adds those that tell srun what the job's options ask of its steps. */
void job_draft_step_variables(const struct job_draft *draft, struct strings *env);
/* Makes the demand from the counts. */
int job_draft_settle(struct job_draft *draft);

/* Says when the job would start, and submits nothing. Returns the exit status. */
int job_draft_try(struct job_draft *draft);
/* Words the server's refusal, and returns the exit status. */
int job_draft_refused(const struct job_draft *draft, const struct error *err);
/* If there are more nodes than tasks. */
void job_draft_warn_of_nodes(const struct shape *shape);

const struct option_use *find_use(const struct command_line *line, const char *name);
/* A count of 0 removes it. */
void variable_set_count(struct strings *env, const char *name, int64_t count);
/* A line on standard error, after the command's name. */
PRINTF_LIKE(1) void inform(const char *format, ...);

/* Options' `apply` functions, for the commands' own rows. */
bool clear_flag(void *flag, const char *value, struct error *err);
bool set_immediate(void *seconds, const char *value, struct error *err);
bool set_exclusive(void *flag, const char *value, struct error *err);
bool set_open_mode(void *mode, const char *value, struct error *err);
bool set_propagate(void *limits, const char *value, struct error *err);

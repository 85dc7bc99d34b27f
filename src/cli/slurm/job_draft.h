/* A job as sbatch, srun and salloc put it together, from the options that they share and from each
 * one's own. A function that returns an int gives GO_ON, or else an exit status after a message. */
#pragma once

#include "cli/slurm/gpu_wish.h"
#include "cli/slurm/program.h"
#include "cli/slurm/shape.h"
#include "model/request.h"
#include "model/step.h"

enum { EXIT_BAD_OPTION = 255 };

#define ROW_FLAG(offset) OPTION_FLAG, option_set_flag, offset
#define ROW_VALUE(apply, offset) OPTION_VALUE, apply, offset
#define ROW_WAIT_ALL_NODES \
    ROW_VALUE(check_wait_all_nodes, 0), "1", "wait until every node is ready, as a job always does"
/* For an option that Slurm 22.05 lacks. */
#define WHOLE_NAME .whole_name = true

/* Words that several tables have. */
#define NO_PORTS "MPI starts through PMIx or PMI-1, which need no reserved ports"
#define PROPAGATE_HELP "the resource limits to pass on: ALL, NONE or a list"
#define PROPAGATE_NOTE "ALL leaves out MEMLOCK, so that MPI may lock all that its node allows"
#define NO_CONTAINERS "no container is started for a job: run your container tool in it"
#define NO_DEBUGGERS "there is no interface for parallel debuggers: start them through mpirun"
#define NO_X11 "X11 is not forwarded: use ssh -X to a node of the job"
#define NO_HETEROGENEOUS \
    "a job has one kind of task: ask for the largest, and use several steps or srun --multi-prog"

/* A second variable for an option. */
struct other_variable {
    const char *name;
    const char *option;
    bool outranks; /* else it counts only if the usual one is not set */
};

/* Those that sbatch and salloc take from srun. */
extern const struct other_variable site_variables[];

struct draft_command {
    /* Each of its own options replaces a shared one of the same name. Their state must begin with
     * the draft. */
    const struct manual *manual;
    const struct other_variable *other_variables; /* ends in {NULL}; may be NULL */
    const char *refused;                          /* what comes before the cause of a refusal */
};

struct option_rows {
    VEC_FIELDS(struct option_def);
};

/* --sockets-per-node, --cores-per-socket and --threads-per-core. 0: not given. */
struct node_form {
    int64_t sockets;
    int64_t cores;
    int64_t threads;
};

struct job_draft {
    struct request request; /* its folder and file names are as given, until all options are in */
    struct context context;
    struct shape shape;
    struct node_form form;
    struct gpu_wish gpus;
    bool overcommit;
    bool spread;
    bool fewest_nodes;
    enum distribution distribution; /* these two are for its steps */
    int64_t plane;
    char *user; /* whom root submits it as */
    char *group;
    bool quiet;
    bool verbose;
    int64_t immediate;    /* for srun and salloc, in seconds; 0: it waits for as long as it takes */
    struct strings given; /* NAME=VALUE: the last word on each option, from any source */

    const struct draft_command *command;
    struct command_line line;
    struct program program;
    struct option_rows rows;  /* the program's options, */
    struct strings variables; /* and the names that they point to */
};

extern const struct option_table job_draft_options;
/* job_draft_manual.c: lists that several manuals have. */
extern const struct entry file_patterns[], job_variables[];

/* Scans the arguments into the zeroed draft's `line`. Free the draft whatever the result. */
int job_draft_start(struct job_draft *draft, const struct draft_command *command, char **argv);
void job_draft_free(struct job_draft *draft);

/* `bad_line`, unless NULL, gets the line in the script of an option that fails. */
int job_draft_apply(struct job_draft *draft, const struct command_line *line, int *bad_line);
/* The variables, then the command line. From then on this process is the user that they name. */
int job_draft_apply_all(struct job_draft *draft);
/* Adds those that tell srun what the job's options ask of its steps. */
void job_draft_step_variables(const struct job_draft *draft, struct strings *env);
/* job_draft_identity.c: acts on --uid and --gid. */
int job_draft_become(const struct job_draft *draft);
/* The same for those on the command line, before a script's directives can use root's rights. */
int job_draft_become_early(struct job_draft *draft);
/* job_draft_threads.c. The CPUs to take for each that is asked for: a core's threads if only one of
 * them is to be used, and else 1. `running` is a step's job, or NULL for the draft's own. */
int64_t job_draft_core_threads(struct job_draft *draft, const struct job *running);
/* Has the demand and `shape` take that many CPUs for each. */
void job_draft_widen(struct job_draft *draft, struct shape *shape, int64_t threads);
bool job_draft_wants_cores(const struct job_draft *draft);
bool set_hint(void *draft, const char *value, struct error *err);
/* job_draft_counts.c: makes the demand from the counts. */
int job_draft_settle(struct job_draft *draft);

/* Says when the job would start, and submits nothing. Returns the exit status. */
int job_draft_try(struct job_draft *draft);
/* Words the server's refusal, and returns the exit status. */
int job_draft_refused(const struct job_draft *draft, const struct error *err);
/* If there are more nodes than tasks. */
void job_draft_warn_of_nodes(const struct shape *shape);

/* Has the job's record name an option, or a part of one, once. */
void draft_note_no_effect(struct job_draft *draft, const char *what);

const struct option_use *find_use(const struct command_line *line, const char *name);
/* A count of 0 removes it. */
void variable_set_count(struct strings *env, const char *name, int64_t count);
/* A line on standard error, after the command's name. */
PRINTF_LIKE(1) void inform(const char *format, ...);

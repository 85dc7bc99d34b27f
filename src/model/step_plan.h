/* What a step's tasks run, and how. The client sends the same plan to each node, whose share of the
 * step comes from the server. Its size does not grow with the nodes of a regular layout. */
#pragma once

#include "model/context.h"
#include "model/pmi.h"
#include "model/step.h"

/* The values of these enums are sent: add new ones at the end. */

enum route_kind { ROUTE_CLIENT, ROUTE_NONE, ROUTE_FILE };

/* Where one of the three standard streams leads. */
struct route {
    enum route_kind kind;
    /* Opened by each task, as the owner, from its working folder. As in model/pattern.h, but %t is
     * the task, %n its node's index, %N that node, %s the step and %J is JOB.STEP. */
    char *pattern;
    int64_t task; /* only this one has it, and the rest have /dev/null; UNSET: all */
};

enum cpu_binding {
    BIND_AUTO, /* to its share of the CPUs if the tasks use exactly the step's; else as NONE */
    BIND_NONE, /* each task may use all the step's CPUs on its node */
    BIND_THREADS,
    BIND_CORES,
    BIND_SOCKETS,
    BIND_NUMA,
    BIND_LIST, /* `cpu_lists` */
};

/* Which of its step's GPUs on a node each task sees. */
enum gpu_way {
    GPUS_AS_ASKED, /* its own, if the step has some for each task; else as ALL */
    GPUS_ALL,
    GPUS_CLOSEST, /* to its CPUs */
    GPUS_EACH,    /* `count` of them */
    GPUS_SHARED,  /* one for each `count` tasks */
    GPUS_LISTED,
};

struct gpu_binding {
    enum gpu_way way;
    int64_t count;
    struct strings lists; /* as `cpu_lists`, counting those GPUs from 0 */
    bool show;
};

/* For --multi-prog. In `args`, %t is the task and %o its place among `tasks`. */
struct step_program {
    struct spans tasks;
    struct strings args;
};

struct step_programs {
    VEC_FIELDS(struct step_program);
};

/* The next tasks go to `nodes` nodes from `first` on, `each` to a node, `repeats` times over. */
struct task_block {
    int64_t first;
    int64_t nodes;
    int64_t each;
    int64_t repeats;
};

struct task_blocks {
    VEC_FIELDS(struct task_block);
};

struct step_plan {
    /* `args` is the program and its arguments; with none, the owner's login shell. The node treats
     * `env` as it does a script's: it drops an older job's variables, and adds this one's. */
    struct context context;
    /* Set after those. Only the first node knows the job's other nodes, so give here the variables
     * that list or count them. The node then adds the step's and the task's own. */
    struct strings variables;
    bool preserve_env;             /* the counts of tasks and nodes stay the job's */
    struct step_programs programs; /* if not empty, in place of `args` */
    char *workdir;                 /* NULL: the job's */
    char *task_prolog;
    char *task_epilog;

    struct route input;
    struct route output;
    struct route error;
    bool append;
    bool unbuffered; /* each task's output is a raw terminal, so that it is flushed by the line */
    bool label;      /* lines in files start with their task's number */

    bool pty; /* task 0 has a terminal in place of its routes. All that it prints is OUTPUT. */
    int64_t rows;
    int64_t columns;
    struct buf termios; /* the client's struct termios, or empty */

    enum cpu_binding binding;
    struct strings cpu_lists; /* as in base/ranges.h: one for each task of a node, used in turn */
    bool show_binding;
    /* Above 1, the step has this many CPUs for each that was asked for. Tasks then use one thread
     * of each core, and `variables` has their count of CPUs. */
    int64_t core_threads;
    struct gpu_binding gpu_binding;

    enum pmi_kind mpi;
    char *mpi_key;

    /* Set by step_plan_lay_out(). */
    char *hosts; /* as in base/hostlist.h */
    struct task_blocks blocks;
};

extern const struct schema step_plan_schema;
extern const struct schema step_program_schema;

/* What the route is to this task. */
enum route_kind route_for(const struct route *route, int64_t task);

/* Whom a route's file is for. */
struct task_place {
    int64_t step;
    int64_t task;
    int64_t index; /* of its node, among the step's */
    const char *node;
};

void route_expand(const char *pattern, const struct job *job, struct task_place place,
                  struct buf *path);

void step_plan_lay_out(struct step_plan *plan, const struct step *step);
/* Fills the empty `nodes` with the index of each task's node. False unless the blocks give exactly
 * these numbers of tasks and nodes. */
bool step_plan_task_nodes(const struct step_plan *plan, int64_t tasks, int64_t node_count,
                          struct ints *nodes);

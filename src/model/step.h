/* A step: tasks that are started together within a job's run, for a client such as srun.
 *
 *   (waiting) -> running -> finished
 *
 * The server decides where a step runs and keeps this record of it. What it runs goes from the
 * client to each node (model/stream.h), and is never stored. A step that waits for room is only a
 * request not yet answered: it has no id, and its client asks again after a restart.
 *
 * A step is tied to its client's connection, and so is a job that is `attended`. Either is
 * cancelled when the client hangs up. If the server or a relay was lost instead, the client has
 * RETRY_LIMIT seconds to tie it to a new one. These requests tie, and each has a second reply, so
 * make no other request on the connection until that has come:
 *
 *   START_STEP    step (job, key, name, demand, walltime), immediate
 *                 -> steps, once it is placed; then stream frames; then steps, once it has finished
 *                 ERR_UNFIT if it can never fit, and with `immediate`, ERR_NO_ROOM if not now.
 *                 It is safe to repeat with the same step.key.
 *   REJOIN_STEP   step (job, run, id, key) -> the same. If it has finished there is one reply.
 *   ATTEND        one target -> jobs, once it runs; then jobs, once it no longer does. If it has
 *                 ended there is one reply. It is safe to repeat.
 *
 * These tie nothing:
 *
 *   RELINQUISH    targets, step (exit_code, exit_signal): ends a job that has no script
 *   SIGNAL_STEP   step (job, id), signal. With no signal, or with KILL, it is cancelled.
 *   LIST_STEPS    targets (none: every running step), step_filter -> steps, more_steps */
#pragma once

#include "base/limits.h"
#include "model/job.h"

/* The id under which a run's script is listed. */
#define STEP_BATCH INT64_C(-1)

enum { STEP_PAGE = 1000 };

/* The values are stored: add new ones at the end. */
enum distribution {
    DISTRIBUTE_BLOCK,
    DISTRIBUTE_CYCLIC,
    DISTRIBUTE_PLANE,
    DISTRIBUTE_ARBITRARY, /* `hosts` names the node of each task */
};

/* What a step asks of its job. A 0 leaves the choice to the job's own shape. */
struct step_demand {
    int64_t tasks; /* 0: per_node on each node, or else one */
    int64_t min_nodes;
    int64_t max_nodes; /* it spreads over as many as it may */
    int64_t per_node;  /* the most tasks on one */
    int64_t cpus_per_task;
    int64_t mem_per_node; /* with neither of these, it shares the job's and reserves none */
    int64_t mem_per_cpu;
    int64_t gpus; /* with none of these three, it sees all the job's and reserves none */
    int64_t gpus_per_node;
    int64_t gpus_per_task;
    bool no_gpus;
    char *gpu_type;       /* of those that it reserves; NULL: any */
    struct strings hosts; /* that it must use; with no node count, just those */
    struct strings excluded_hosts;
    int64_t relative; /* it leaves out this many of the job's first nodes; UNSET: not given */
    enum distribution distribution;
    int64_t plane;
    bool exact;      /* it takes only its tasks' CPUs, and not all that the job has on its nodes */
    bool overlap;    /* it reserves nothing, and waits for no other step */
    bool overcommit; /* tasks may outnumber CPUs */
};

/* A step's share of one node. */
struct step_part {
    char *node;
    int64_t rank;       /* of the job's part there */
    struct spans tasks; /* their numbers in the step */
    struct spans slots; /* some of the part's */
    int64_t mem;        /* 0: the job's */
    struct spans gpus;  /* which of the part's GPUs, counting from 0 */
    bool ended;
    struct usage usage;
};

struct step_parts {
    VEC_FIELDS(struct step_part);
};

struct step {
    int64_t job;
    int64_t run;
    int64_t id; /* from 0 in each run */
    char *name;
    char *key;      /* the client's own random text; in no listing */
    int64_t client; /* the uid that started it. Its tasks run as the job's owner. */
    struct step_demand demand;
    int64_t walltime; /* 0: the job's */

    int64_t tasks;
    struct step_parts parts;
    int64_t started;
    int64_t ended;        /* 0 until it has finished */
    enum outcome outcome; /* set as soon as it is stopped */
    int64_t exit_code;    /* these two: of the task that ended worst */
    int64_t exit_signal;
    char *note;
    int64_t signal; /* the last that was sent through the server, */
    int64_t signal_serial;
    bool deserted;  /* its client has gone */
    int64_t issued; /* in the stored record of STEP_BATCH: how many steps its run has had */
};

struct steps {
    VEC_FIELDS(struct step);
};

/* A listing is in order of job, run and id. While a reply has `more_steps`, ask again with the
 * last step's three numbers here. */
struct step_filter {
    int64_t after_job; /* 0 for the first page */
    int64_t after_run;
    int64_t after_id;
    bool finished; /* also the targets' finished steps, and those of their earlier runs */
};

/* All that the server wants of a step on one node. It is safe to repeat: a step that the node does
 * not know is started, and one that it knows is brought to this and reported again. */
struct step_order {
    int64_t id;
    int64_t index; /* of the part, among the step's */
    int64_t nodes;
    int64_t tasks;
    int64_t cpus_per_task;
    int64_t gpus_per_task;
    int64_t walltime;
    struct step_part part;
    enum outcome stop;
    int64_t signal;
    int64_t signal_serial;
    bool deserted;
    bool forget; /* its result is stored; only `id` is read */
};

/* How a step is doing on one node. */
struct step_status {
    int64_t id;
    struct usage usage;
    enum outcome stopping; /* the node has begun to end it, so the others should too */
    enum outcome outcome;  /* once it is not NONE, nothing of the step is left there */
    int64_t exit_code;
    int64_t exit_signal;
    char *note;
};

struct step_statuses {
    VEC_FIELDS(struct step_status);
};

extern const struct schema step_schema;
extern const struct schema step_part_schema;
extern const struct schema step_filter_schema;
extern const struct schema step_order_schema;
extern const struct schema step_status_schema;
extern const char *const distribution_words[];

/* By job, run and id. */
int step_compare(const struct step *a, const struct step *b);
void step_hosts(const struct step *step, struct strings *hosts);
/* As a shell gives it: 128 and the signal, or else the code. The highest is the worst. */
int64_t step_exit_status(int64_t exit_code, int64_t exit_signal);

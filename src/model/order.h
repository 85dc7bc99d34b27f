/* What the server and an agent say to each other. Each run of a job starts at most once, because:
 *
 *  - An order leaves only after its cause is stored. It names the run, and is safe to repeat.
 *  - An agent remembers a run from LAUNCH until FORGET, across its own restarts, and ignores a
 *    LAUNCH for a run that it remembers. FORGET comes only after the result is stored.
 *  - A connection delivers in order, and opens with a HELLO that lists every remembered run. The
 *    server answers with whatever is missing, so nothing is ever sent again on a timer. A listed
 *    run that the server no longer wants is stopped, and keeps its resources until it has ended. */
#pragma once

#include "model/context.h"
#include "model/hook.h"
#include "model/job.h"
#include "model/node.h"
#include "model/stage.h"
#include "model/step.h"

/* The values of these enums are sent: add new ones at the end. */

enum order_kind {
    ORDER_NONE,
    ORDER_LAUNCH,  /* job_id, run, server, job, rank, files, steering */
    ORDER_STEER,   /* job_id, run, steering; ignored for a run that is unknown or has ended */
    ORDER_FORGET,  /* job_id, run */
    ORDER_LEAVE,   /* text: the node was deleted or refused, and the agent should exit */
    ORDER_DISCARD, /* job: it has finished, so remove its checkpoints; any node will do */
    ORDER_HOOKS,   /* hooks, hooks_hash, server: all that have a node event, in place of the old */
    ORDER_NODE,    /* node, withheld: its own settings, which it needs only while it has hooks */
    ORDER_COPY,    /* job.owner, ticket, copying: start the far end of a copy; see model/stage.h */
    ORDER_STEP,    /* job_id, run, step; ignored as STEER is */
    ORDER_CHECKUP, /* checkup */
    ORDER_HANG_UP, /* the server no longer listens on this connection: say HELLO on another */
};

/* How a part is to yield. When `serial` is higher than any seen before, the shepherd brings the
 * restraint to this, rewrites the job's notice file, and signals the job if the notice is new. It
 * answers with that serial once the restraint is in force, or has failed. */
struct yield_order {
    int64_t serial;
    enum method restraint; /* NONE restores. Time under LOWER and SUSPEND is not walltime. */
    /* The notice, or NONE to withdraw one. CHECKPOINT has the first part run `checkpoint_action`,
     * until it ends or the notice is changed. The job is ended only by `stop`. */
    enum method eviction;
    int64_t job; /* for which; 0 if someone asked */
    int64_t deadline;
};

/* All that the server wants of a part once it is launched. It states the whole wish, and not a
 * change, so that receiving it twice is harmless. */
struct steering {
    int64_t walltime; /* counted from the script's start; 0: no limit */
    int64_t kill_delay;
    enum outcome stop; /* anything but NONE: TERM now, and KILL after kill_delay */
    struct job_signal signal;
    int64_t signal_serial; /* send `signal` only if this is higher than any seen before */
    struct yield_order yield;
    char *checkpoint_action; /* the site's, if the job may use it */
    bool gated;              /* the script must wait, since other parts are not `prepared` yet */
    /* When it is higher than any seen before, the part runs its preterm hooks but does not stop.
     * If they accept, the next `stop` does not run them again. */
    int64_t ask_stop;
    struct strings hosts; /* of a run that has shrunk: those that are left */
};

struct order {
    enum order_kind kind;
    int64_t job_id;
    int64_t run;
    char *server;
    char *cluster; /* goes with `server`: the setting cluster_name */
    /* The part of rank 0 runs the script, enforces the walltime, and gets the files and all of
     * job.run.parts. Any other holds its share until it is stopped, and gets only its own part
     * unless there are node hooks. */
    int64_t rank;
    struct job job;
    struct job_files files;
    struct steering steering;
    char *text;
    struct hooks hooks;
    char *hooks_hash;
    bool answers_hello; /* the hooks changed while the node was away */
    struct node node;
    struct strings withheld; /* the node's resources that lack flag m */
    bool private_tmp;
    struct copy_rules copying; /* also in a LAUNCH */
    int64_t ticket;
    struct step_order step;
    struct gpus gpus; /* with LAUNCH, these two: the node's `devices` and `bind_memory` */
    bool bind_memory;
    int64_t most_processes; /* with LAUNCH, these two: see struct node_policy */
    int64_t launch_timeout;
    struct checkup checkup;
    int64_t epoch; /* of the leader that gave it: see agent/epoch.h */
    int64_t now;   /* by the server's clock, as are the other times here */
};

/* How one part of one run is doing. */
struct part_status {
    int64_t job_id;
    int64_t run;
    struct spans slots; /* as ordered; read from a HELLO only */
    int64_t mem;
    int64_t pid;
    struct usage usage;
    /* Once it is not NONE, no process, cgroup or temporary file is left. It is the `stop` that was
     * ordered, if that came while the script still ran; NODE_FAILED if the shepherd was lost. */
    enum outcome outcome;
    int64_t ended;
    bool has_status;
    int64_t exit_code;
    int64_t exit_signal;
    char *note;
    int64_t yielded;   /* the last yield_order's serial that it has obeyed, or failed to */
    char *yield_fault; /* why it failed; for CHECKPOINT this may come later */
    /* Its state is saved, under the present notice of CHECKPOINT. If the script then ends, the
     * outcome is PREEMPTED even with no `stop`. */
    bool checkpointed;
    char *output; /* with the result, if the job asked for `capture` */
    /* For a part with no `mem`: what it has now, less file cache. A large change is told at once.
     */
    int64_t resident;
    bool prepared;        /* it was launched `gated`, and its start hooks have accepted */
    int64_t started;      /* when the script began, if hooks or the gate delayed it */
    int64_t listed_nodes; /* how many `hosts` it has come down to, hooks and all */
    int64_t stop_asked;   /* the last `ask_stop` whose hooks have finished */
    struct hook_results hook_results; /* within a node only: a report has them in its own list */
    char *copy_fault; /* with the result: what was not copied, why, and where it is kept */
    /* Those with news. With the result, all that the server has not said to forget. */
    struct step_statuses steps;
    int64_t rank; /* within a node only */
    /* The server goes by these, and not by the node's dates: see core/clock.h. */
    int64_t began_ms;  /* the script's start, on the node's steady clock */
    int64_t lasted_ms; /* with the result: from then until it ended; 0: unknown */
    bool node_fault; /* LAUNCH_FAILED for a cause that would stop any job; NONE, KILL is in vain */
};

struct part_statuses {
    VEC_FIELDS(struct part_status);
};

enum report_kind {
    REPORT_NONE,
    REPORT_HELLO,  /* everything; `parts` has every remembered run, ended or not */
    REPORT_STATUS, /* load_percent, free_mem, and the parts that have news */
};

struct report {
    enum report_kind kind;
    char *node;
    struct host_facts facts;
    int64_t load_percent;
    int64_t free_mem;
    struct part_statuses parts;
    char *hooks_hash; /* in a HELLO: of the hooks that the node has */
    struct vitals vitals;
    /* To be taken before `parts`. A HELLO repeats those with a serial, until their run's FORGET. */
    struct hook_results hook_results;
};

extern const struct schema steering_schema;
extern const struct schema order_schema;
extern const struct schema part_status_schema;
extern const struct schema report_schema;

/* The part that a LAUNCH is for; NULL if the order is malformed. */
const struct part *order_part(const struct order *order);

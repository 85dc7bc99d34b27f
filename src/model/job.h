/* A job, as both dialects see it.
 *
 *   PENDING -> RUNNING -> ENDING -> FINISHED
 *
 * A job is ENDING from the moment that it is told to stop, or its script ends, until every node
 * has cleaned up. A requeue leads from there back to PENDING, under the next run number. Being
 * held, or waiting for a start time, are conditions of a PENDING job and not states; so are being
 * suspended or lowered of a RUNNING one. */
#pragma once

#include "model/account.h"
#include "model/demand.h"
#include "model/dependency.h"
#include "model/hook_state.h"
#include "model/preempt.h"

/* What Slurm's commands and variables call the cluster. */
#define CLUSTER_NAME "cluster"

/* The values of these enums are stored: add new ones at the end. */

enum dialect { DIALECT_PBS, DIALECT_SLURM };

enum job_state { JOB_PENDING, JOB_RUNNING, JOB_ENDING, JOB_FINISHED };

/* How a run ended, or is ending. */
enum outcome {
    OUTCOME_NONE,
    OUTCOME_COMPLETED,
    OUTCOME_FAILED, /* a non-zero exit code, or a signal that Berth did not send to stop it */
    OUTCOME_CANCELLED,
    OUTCOME_TIMEOUT,
    OUTCOME_OUT_OF_MEMORY,
    OUTCOME_LAUNCH_FAILED,
    OUTCOME_NODE_FAILED,
    OUTCOME_REQUEUED,
    OUTCOME_PREEMPTED,    /* by its yielding's `eviction`; the run's `requeue` says what follows */
    OUTCOME_START_FAILED, /* a hook refused it before its script ran, and it is queued again */
};

/* Why a job is PENDING. */
enum reason {
    REASON_NONE,
    REASON_HELD,
    REASON_BEGIN_TIME,
    REASON_QUEUE_STOPPED,
    REASON_SCHEDULING_OFF,
    REASON_TIME_LIMIT,        /* outside its queue's walltime limits */
    REASON_SIZE_LIMIT,        /* outside its queue's other limits */
    REASON_TOO_FEW_NODES,     /* can never run: the cluster has too few nodes */
    REASON_TOO_LARGE,         /* can never run: the cluster is too small in another way */
    REASON_NODES_UNAVAILABLE, /* it needs nodes that are down or offline */
    REASON_RESOURCES,         /* other jobs are using what it needs */
    REASON_PRIORITY,          /* what it needs is kept for a job ahead of it */
    REASON_ARRAY, /* its array is at its limit of running tasks, or has none left to start */
    REASON_DEPENDENCY,
    REASON_DEPENDENCY_FAILED, /* can never run: a dependency can no longer be met */
    REASON_POOL, /* other jobs are using a resource of its queue or the server, such as a licence */
    REASON_UNROUTED,    /* it is in a routing queue, and no destination takes it yet */
    REASON_PREEMPTING,  /* it has a claim, and waits for its victims */
    REASON_LIMIT,       /* of its account, QoS, user, group or project; see `reason_limit` */
    REASON_RESERVATION, /* its own has not begun */
    REASON_RESERVED,    /* another has what it needs, */
    REASON_MAINTENANCE, /* or maintenance has */
    REASON_HOOK,        /* one is looking at it, or has refused to let it start */
};

enum hold { HOLD_USER = 1 << 0, HOLD_OPERATOR = 1 << 1, HOLD_SYSTEM = 1 << 2 };

enum join { JOIN_NONE, JOIN_TO_OUTPUT, JOIN_TO_ERROR };

/* What a run does with output that is already there. */
enum open_mode { OPEN_TRUNCATE_ONCE, OPEN_APPEND, OPEN_TRUNCATE };

enum mail_event {
    MAIL_BEGIN = 1 << 0,
    MAIL_END = 1 << 1,
    MAIL_FAIL = 1 << 2,
    MAIL_REQUEUE = 1 << 3,
    MAIL_INVALID_DEPEND = 1 << 4,
    MAIL_STAGE_OUT = 1 << 5,
    MAIL_TIME_LIMIT = 1 << 6,
    MAIL_TIME_LIMIT_90 = 1 << 7,
    MAIL_TIME_LIMIT_80 = 1 << 8,
    MAIL_TIME_LIMIT_50 = 1 << 9,
    MAIL_ARRAY_TASKS = 1 << 10,
    MAIL_BAD_EXIT = 1 << 11,    /* the script failed */
    MAIL_ABORT = 1 << 12,       /* anyone but its owner stopped, paused or requeued it */
    MAIL_RUN_END = 1 << 13,     /* as MAIL_END, if it ever started */
    MAIL_WHOLE_ARRAY = 1 << 14, /* with MAIL_ARRAY_TASKS: of the array as well */
};

/* Which of a job's processes a signal goes to. */
enum signal_scope { SIGNAL_ALL, SIGNAL_SCRIPT, SIGNAL_STEPS };

struct job_signal {
    int64_t number; /* 0: none */
    enum signal_scope scope;
};

enum checkpointing { CHECKPOINT_ALLOWED, CHECKPOINT_NEVER, CHECKPOINT_BY_WALL, CHECKPOINT_BY_CPU };

struct identity {
    int64_t uid;
    int64_t gid;
    char *user;
    char *group;
    char *host;
    bool remote; /* an agent vouches for it, and `host` is that agent's name */
};

struct usage {
    int64_t user_ms;
    int64_t system_ms;
    int64_t peak_mem;
};

/* A job's share of one node. The first part runs the script. */
struct part {
    char *node;
    struct ints chunks;         /* how many of each group in the demand */
    struct spans slots;         /* which of the node's CPUs, numbered from 0 */
    int64_t mem;                /* 0: no limit */
    struct resources resources; /* the other counted ones that it holds there */
    bool released;              /* the node has cleaned up */
    struct usage usage;
    int64_t yielded; /* see `struct yielding` */
    struct part_hooks hooks;
    struct spans gpus; /* indices in its node's list */
};

struct parts {
    VEC_FIELDS(struct part);
};

/* One attempt at running a job. */
struct run {
    int64_t number; /* from 1; 0 before the first */
    int64_t started;
    int64_t ended;
    struct parts parts;
    int64_t pid; /* the script's, which is also its session */
    enum outcome outcome;
    bool has_status; /* whether the script was seen to end, with one of the next two */
    int64_t exit_code;
    int64_t exit_signal;
    struct identity stopped_by; /* who cancelled or requeued it; else no user */
    char *note;                 /* what went wrong, in words */
    bool requeue;               /* the job goes back to PENDING after this run */
    struct job_signal signal;   /* the last one that a user sent, */
    int64_t signal_time;        /* when, */
    int64_t signal_serial;      /* and how many have been sent */
    int64_t stopped_at;         /* when it became ENDING */
    struct yielding yielding;
    int64_t billing;   /* its price as it started, in FLOAT_UNITs; UNSET: its CPUs */
    int64_t charged;   /* seconds of it that usage has counted; UNSET before the first charge */
    bool checkpointed; /* it saved its state for the next run */
    char *output;      /* the end of what it printed, if the job asked for `capture` */
    struct run_hooks hooks;
    unsigned mailed;       /* the mail events that are told already, or are not to be */
    struct parts given_up; /* those that it has shrunk by, */
    int64_t listed_nodes;  /* and how many its first node last said that it is left with */
    bool copy_failed;      /* staging did, or the delivery of its output; an incident says how */
};

struct runs {
    VEC_FIELDS(struct run);
};

/* An array is one job until its tasks start. Each task then becomes a job with an id of its own, as
 * does a waiting task that someone holds or alters alone. The array's own record never runs: it is
 * PENDING until all its tasks have ended, and its `run` has only the first start, the last end, and
 * the worst result. */
struct array {
    struct spans all;     /* a task has this too */
    struct spans waiting; /* the indices that are not jobs yet */
    struct spans failed; /* those that ended without success, or were cancelled while they waited */
    struct spans cancelled; /* just the latter, of which no job tells, */
    int64_t cancelled_at;   /* and when the last of them was */
    struct spans released;  /* if it waits task by task: the waiting ones that may start, */
    bool released_all;      /* and whether no more will come */
    int64_t id;             /* in a task: its array's; else 0 */
    int64_t index;
    int64_t live;    /* in a listing: its tasks that are unfinished jobs, */
    int64_t started; /* and how many of those have started */
};

/* The plan for a waiting job, in a listing that asks for it. */
struct estimate {
    int64_t start;      /* 0: unknown */
    struct parts parts; /* with no slots */
};

/* A run that a claim waits for. */
struct victim {
    int64_t job;
    int64_t run;
    enum method method; /* NONE if it was ending anyway */
    int64_t lost;       /* core-seconds of work */
};

struct victims {
    VEC_FIELDS(struct victim);
};

/* What an urgent job holds while its victims yield. It lasts through that run's start, so that a
 * start that fails can be tried again on the same room. */
struct claim {
    struct parts parts; /* none: there is no claim */
    char *queue;
    struct victims victims;
    int64_t walltime; /* if not 0, what it shrinks to */
    int64_t made;
    bool is_stale;  /* the settings that it was made under have changed */
    bool was_tried; /* a start has taken it off its nodes */
};

enum incident_kind {
    INCIDENT_YIELDED,    /* to `job`, by `method`, losing `lost` */
    INCIDENT_DISPLACED,  /* the same, told of the urgent job: `job` is its victim */
    INCIDENT_NOTICE,     /* of `method`, for `job` */
    INCIDENT_FAILED,     /* `method` did, because of `text` */
    INCIDENT_SPARED,     /* its notice was withdrawn */
    INCIDENT_RESTORED,   /* from the restraint `method` */
    INCIDENT_CLAIM_LOST, /* because of `text` */
    INCIDENT_SUSPENDED,  /* at the request of the user in `text` */
    INCIDENT_HOOK,       /* one failed or refused it: `text` has the cause, or the traceback */
    INCIDENT_OF_VICTIM,  /* another step of `job`'s yielding to this one: `text` says which */
    INCIDENT_COPY,       /* one failed: `text` says why, and where the file is kept */
    INCIDENT_SHRUNK,     /* by the nodes in `text` */
};

/* One line of a job's history. */
struct incident {
    int64_t time;
    enum incident_kind kind;
    int64_t job;
    enum method method;
    int64_t lost;
    char *text;
};

struct incidents {
    VEC_FIELDS(struct incident);
};

struct job {
    int64_t id;
    char *name;
    struct identity owner;
    enum dialect dialect; /* chooses its environment, and the words of advice about it */
    enum job_state state;
    char *queue;
    struct strings queues; /* if not empty: it runs in whichever of these can start it first */
    char *account;
    char *project;
    char *qos;
    char *wckey;
    char *comment; /* the user's own */
    char *admin_comment;

    int64_t submitted;
    int64_t modified;
    int64_t eligible; /* when it was last free of holds and past `begin`; 0 while it is not */
    int64_t begin;    /* not to start before */
    int64_t deadline; /* to end by then, or not to run; see model/deadline.h */
    unsigned holds;
    char *held_by;
    int64_t held_at;
    int64_t priority; /* higher goes first; it counts less `nice` */
    int64_t nice;
    int64_t position; /* among equals, the lower goes first. It is the id until jobs swap places. */
    int64_t aged_from; /* when it was submitted, until then too */
    struct dependencies depend;
    bool rerunnable;
    bool outlives_nodes; /* it runs on if it loses any but its first */
    bool suspendable;    /* else it forbids SHARE, LOWER and SUSPEND */
    enum checkpointing checkpoint;
    char *checkpoint_dir;           /* the site's; only in an order to a node */
    int64_t checkpoint_every;       /* seconds of that kind */
    int64_t preempt_signal;         /* sent with each notice, whatever the method; 0: none */
    struct strings preempt_targets; /* if not empty, the only jobs that it may preempt */
    /* A restraint, for an operator's task: it joins any job by that, or else by SHARE, in any
     * queue's nodes and past every limit. */
    enum method intrudes;
    bool capture;   /* its output goes to `run.output`, and to no file */
    bool no_script; /* it only holds its nodes for steps, until it is relinquished */
    bool attended;  /* it is cancelled when its client goes; see model/step.h */
    char *reservation;

    struct demand demand;
    struct stored_values values;
    int64_t walltime;          /* 0: no limit */
    int64_t min_walltime;      /* if not 0, the walltime shrinks as far as this to start sooner */
    int64_t max_walltime;      /* what it was before it shrank */
    int64_t soft_walltime;     /* what the scheduler plans with; the job is not stopped at it */
    int64_t predicted;         /* its typical run time, learnt by the responsive policy */
    struct job_signal warning; /* sent `warning_lead` seconds before the walltime ends */
    int64_t warning_lead;
    char *array_indices; /* as submitted, for base/ranges.h; NULL in a task */
    int64_t array_limit; /* the most tasks running at once; 0: no limit */

    struct array array;

    char *script_hash;
    char *context_hash; /* see model/context.h */
    char *command;      /* the script's path and arguments, for display */
    char *submit_line;  /* the submit command's arguments, for display */
    char *submit_dir;
    char *workdir; /* NULL: the owner's home */
    /* Absolute path patterns; see model/pattern.h. */
    char *input_path;
    char *output_path;
    char *error_path;
    enum join join;
    enum open_mode open_mode;
    char *output_host; /* where those two go; NULL: to the owner's host */
    char *error_host;
    char *stagein; /* see copies_parse() */
    char *stageout;

    unsigned mail_events;
    char *mail_users;
    /* NAME=VALUE, as the user wrote them, for a dialect to show and export again. Setting a new
     * demand drops those whose names start with "demand.". */
    struct strings spellings;
    struct strings no_effect; /* options that were given and do nothing here */

    struct run run; /* the current or last one; only its number is set while PENDING */
    struct runs earlier_runs;
    struct claim claim;         /* in an estimate's listing: the one that it would make */
    int64_t start_failures;     /* in a row, since it was last released from a hold */
    bool claim_spent;           /* one of those cost victims, so it takes no more */
    struct incidents incidents; /* the latest */
    struct job_hooks hooks;

    enum reason reason;
    char *reason_text;
    char *reason_limit; /* with REASON_LIMIT: which, as one word */
    struct estimate estimate;
    struct factors factors; /* in a listing, until it finishes */
};

struct jobs {
    VEC_FIELDS(struct job);
};

extern const struct schema job_signal_schema;
extern const struct schema identity_schema;
extern const struct schema usage_schema;
extern const struct schema part_schema;
extern const struct schema run_schema;
extern const struct schema estimate_schema;
extern const struct schema claim_schema;
extern const struct schema incident_schema;
extern const struct schema job_schema;
extern const char *const outcome_words[];
extern const char *const hold_words[];
extern const char *const dialect_words[];
extern const char *const mail_words[];

void job_drop_demand_spellings(struct job *job);

bool job_is_array(const struct job *job);
/* Whether it is an array whose tasks each wait for the same task of another. */
bool job_waits_by_task(const struct job *job);

/* The job's total of a resource: what it asks for, or with parts, what it was given. */
int64_t job_amount(const struct job *job, const char *resource);

/* The CPUs that the part's chunks asked for. An exclusive part has more slots than that. */
int64_t part_asked_cpus(const struct part *part, const struct demand *demand);
int64_t part_chunks(const struct part *part);

/* Appends the names of the run's nodes, in the order of its parts. */
void run_hosts(const struct run *run, struct strings *hosts);
/* The sum over its parts. */
struct usage run_usage(const struct run *run);
/* Less the time that was given back. */
int64_t run_elapsed(const struct run *run, int64_t now);
/* Seconds spent suspended. */
int64_t run_suspended(const struct run *run, int64_t now);
bool job_is_suspended(const struct job *job);

/* Hooks: a site's programs that run at events on the server and on nodes, and what one run of a
 * hook asks for. `hooks` runs them; the core keeps them and applies their results. */
#pragma once

#include "base/limits.h"
#include "model/edit.h"
#include "model/job.h"

/* The values of these enums are stored: add new ones at the end. */

enum hook_event {
    HOOK_QUEUEJOB,
    HOOK_POSTQUEUEJOB,
    HOOK_MODIFYJOB,
    HOOK_MODIFYVNODE,
    HOOK_MANAGEMENT,
    HOOK_RESVSUB,
    HOOK_MODIFYRESV,
    HOOK_MOVEJOB,
    HOOK_JOBOBIT,
    HOOK_RUNJOB,
    HOOK_PERIODIC,
    HOOK_RESV_CONFIRM,
    HOOK_RESV_BEGIN,
    HOOK_RESV_END,
    HOOK_EXECJOB_BEGIN,
    HOOK_EXECJOB_PROLOGUE,
    HOOK_EXECJOB_EPILOGUE,
    HOOK_EXECJOB_PRETERM,
    HOOK_EXECJOB_END,
    HOOK_EXECHOST_PERIODIC,
    HOOK_EXECJOB_LAUNCH,
    HOOK_EXECHOST_STARTUP,
    HOOK_EXECJOB_ATTACH,
    HOOK_EXECJOB_RESIZE,
    HOOK_EXECJOB_ABORT,
    HOOK_EXECJOB_POSTSUSPEND,
    HOOK_EXECJOB_PRERESUME,
};

enum { HOOK_EVENT_COUNT = HOOK_EXECJOB_PRERESUME + 1 };

/* An event as a bit of a hook's `event`. */
#define HOOK_ON(event) (1U << (event))
#define HOOK_NODE_EVENTS (2 * HOOK_ON(HOOK_EXECJOB_PRERESUME) - HOOK_ON(HOOK_EXECJOB_BEGIN))
#define HOOK_SERVER_EVENTS (HOOK_ON(HOOK_EVENT_COUNT) - 1 - HOOK_NODE_EVENTS)
#define HOOK_TIMED_EVENTS (HOOK_ON(HOOK_PERIODIC) | HOOK_ON(HOOK_EXECHOST_PERIODIC))
/* Those on the server that have a job, and those that have a reservation. */
#define HOOK_JOB_EVENTS \
    (HOOK_ON(HOOK_QUEUEJOB) | HOOK_ON(HOOK_POSTQUEUEJOB) | HOOK_ON(HOOK_MODIFYJOB) | \
     HOOK_ON(HOOK_MOVEJOB) | HOOK_ON(HOOK_JOBOBIT) | HOOK_ON(HOOK_RUNJOB))
#define HOOK_RESERVATION_EVENTS \
    (HOOK_ON(HOOK_RESVSUB) | HOOK_ON(HOOK_MODIFYRESV) | HOOK_ON(HOOK_RESV_CONFIRM) | \
     HOOK_ON(HOOK_RESV_BEGIN) | HOOK_ON(HOOK_RESV_END))
/* Those at which HOOK_AS_OWNER counts. */
#define HOOK_OWNER_EVENTS \
    (HOOK_ON(HOOK_EXECJOB_PROLOGUE) | HOOK_ON(HOOK_EXECJOB_EPILOGUE) | \
     HOOK_ON(HOOK_EXECJOB_PRETERM))

enum hook_kind {
    HOOK_PYTHON,
    HOOK_EXECUTABLE, /* the event as JSON in, the verdict as JSON out */
    /* Slurm's Prolog, at execjob_begin, or Epilog, at execjob_end: it gets SLURM_* variables, and
     * its exit status is its verdict. */
    HOOK_SLURM,
};

enum hook_user { HOOK_AS_ADMIN, HOOK_AS_OWNER };

/* What follows an exception or a timeout, but never a reject. */
enum fail_action {
    FAIL_OFFLINE_VNODES = 1 << 0,
    FAIL_CLEAR_VNODES = 1 << 1, /* after a clean execution at startup */
    FAIL_RESTART_CYCLE = 1 << 2,
};

/* Takes a resource's name, twice. */
#define MISSING_FLAG_ADVICE \
    "it read %s as None, since nodes get only resources with flag m: " \
    "qmgr -c 'set resource %s flag += m'"

/* A script or a configuration file. */
struct hook_file {
    char *hash; /* its SHA-256; NULL: there is none */
    struct buf bytes;
    char *suffix; /* of a configuration file, such as ".json" */
};

struct hook {
    char *name; /* safe as a file's name */
    bool enabled;
    unsigned event; /* HOOK_ON() bits */
    enum hook_user user;
    int64_t alarm; /* seconds that one run may take */
    int64_t freq;  /* seconds between the runs of a periodic event */
    int64_t order;
    bool debug; /* keep each run's input and output */
    unsigned fail_action;
    enum hook_kind kind;
    struct hook_file script;
    struct hook_file config;
};

/* In the order that they run: by `order`, then by name. */
struct hooks {
    VEC_FIELDS(struct hook);
};

enum hook_ending {
    ENDING_ACCEPTED,
    ENDING_REJECTED,
    ENDING_FAILED, /* an exception, a crash, too much memory, a bad edit or a bad exit status */
    ENDING_TIMED_OUT,
};

/* For REQUEST_CONFIGURE, as a manager: "offline", "comment", "resources_available.NAME". */
struct node_edits {
    char *node;
    struct edits edits;
};

struct node_edits_list {
    VEC_FIELDS(struct node_edits);
};

struct job_edits {
    /* Its id, and the attributes in `changed`: as for REQUEST_ALTER, but holds may be among them.
     * Resources that the hook set have only their text, as if a command had asked for them. */
    struct job job;
    struct strings changed;
    struct buf context;  /* encoded, if the hook changed it */
    struct strings used; /* NAME=VALUE, that it set in resources_used */
    bool rerun;
    bool remove;
};

struct job_edits_list {
    VEC_FIELDS(struct job_edits);
};

/* One run of one hook. One that failed or timed out has no edits; one that rejected may. */
struct hook_result {
    /* These five are set by whoever called it. */
    char *hook;
    enum hook_event event;
    int64_t job_id; /* 0 if the event has no job */
    int64_t run;
    int64_t serial; /* from a node: rises within a run, so that a repeat shows; 0: never repeated */

    enum hook_ending ending;
    char *message;      /* the text of a reject, or the cause of a failure in one line */
    char *detail;       /* the traceback, or the end of what it printed */
    struct strings log; /* its messages, and what it printed */
    int64_t elapsed_us;
    struct job_edits edits;     /* of the event's job */
    struct job_edits_list jobs; /* of the others that it touched */
    struct node_edits_list nodes;
    struct edits reservation; /* by its table */
    bool relaunch;            /* it changed one of the next three, which are then all set */
    char *progname;
    struct strings argv;
    struct strings env;
    struct strings missing; /* the resources that it read as None, for lack of flag m */
    struct strings summary; /* each edit in words: "Resource_List.walltime = 01:00:00" */
};

struct hook_results {
    VEC_FIELDS(struct hook_result);
};

/* The runs of one hook at one event, since the server started. */
struct hook_stat {
    char *hook;
    enum hook_event event;
    int64_t calls;
    int64_t rejects;
    int64_t failures;
    int64_t timeouts;
    int64_t total_micros;
    int64_t most_micros;
    int64_t failed_at; /* the last failure or timeout, */
    char *failure;     /* and its text */
};

struct hook_stats {
    VEC_FIELDS(struct hook_stat);
};

extern const char *const hook_event_words[];
extern const char *const hook_kind_words[];
extern const char *const hook_ending_words[];
extern const struct schema hook_file_schema;
extern const struct schema hook_schema;
extern const struct schema job_edits_schema;
extern const struct schema node_edits_schema;
extern const struct schema hook_result_schema;
extern const struct schema hook_stat_schema;

/* Whether it is enabled, has a script, and has one of the events. */
bool hook_is_on(const struct hook *hook, unsigned events);
bool hooks_have(const struct hooks *hooks, unsigned events);
struct hook *hook_named(const struct hooks *hooks, const char *name);
bool hook_suffix_is_valid(const char *suffix);
void hooks_free(struct hooks *hooks);

/* What hooks set in resources_used, with numbers summed over the parts. Fills the empty `used`. */
void run_used_by_hooks(const struct run *run, struct resources *used);

void hook_results_free(struct hook_results *results);
/* Whether it accepts and asks for nothing. */
bool hook_result_is_plain(const struct hook_result *result);
/* Copies the changed attributes into `job`. */
void job_edits_apply(const struct job_edits *edits, struct job *job);
bool job_edits_are_empty(const struct job_edits *edits);

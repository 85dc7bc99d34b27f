/* A node: one host that runs jobs. It has what its agent reports, what admins set, and what the
 * server works out. */
#pragma once

#include "model/preempt.h"
#include "model/topology.h"

enum ability {
    ABILITY_MEMORY_LIMIT = 1 << 0,
    ABILITY_CPU_SET = 1 << 1,
    ABILITY_CPU_WEIGHT = 1 << 2,
    ABILITY_CGROUP_KILL = 1 << 3, /* a cgroup, and not only a subreaper, finds every process */
    ABILITY_SWITCH_USER = 1 << 4,
    ABILITY_LOWER = 1 << 5,   /* it can lower a job's priority, and restore it */
    ABILITY_DEVICES = 1 << 6, /* it can deny a job the device files of GPUs */
    ABILITY_PROCESS_LIMIT = 1 << 7,
};

/* What an agent says of its host. */
struct host_facts {
    int64_t cpus; /* as declared */
    int64_t mem;
    int64_t real_cpus;
    unsigned abilities;
    char *containment; /* in words, with the cause of anything missing */
    char *arch;
    char *os;
    char *version;
    int64_t booted;
    int64_t agent_started;
    /* Changes whenever the agent may have lost its record of what it launched: at a reboot, or
     * with a new state folder. */
    char *incarnation;
    bool login; /* it offers no resources, and serves no queue */
    struct topology topology;
};

/* One run's hold on a node, or with a `run` of 0, a waiting job's claim. */
struct tenant {
    int64_t job;
    int64_t run;
    struct spans slots;
    int64_t asked_cpus; /* fewer than its slots if it is exclusive */
    int64_t mem;
    bool exclusive;
    struct resources resources;
    enum method restraint; /* once all the run's nodes have obeyed it */
    enum keeper keeper;
    int64_t layer;
    int64_t array_id; /* in a listing, as in the job */
    int64_t array_index;
    struct spans gpus;
};

struct tenants {
    VEC_FIELDS(struct tenant);
};

/* How much of a node the reservations that are open have. */
enum reserved { RESERVED_NONE, RESERVED_PART, RESERVED_WHOLE, RESERVED_MAINTENANCE };

/* The server's settings for watching over nodes. */
struct node_policy {
    int64_t node_timeout;      /* a node that is silent for longer is down */
    int64_t node_fail_requeue; /* and after this long loses its jobs; 0: never */
    char *node_fence_program;
    int64_t node_fence_timeout;
    bool node_fence_required; /* the jobs wait until it has succeeded */
    char *health_check_program;
    int64_t health_check_interval; /* 0: only when an agent starts, or a node is resumed */
    int64_t health_check_timeout;
    bool mostly_silent;        /* so node_fail_requeue is paused */
    int64_t max_job_processes; /* and threads, on each node; 0: no limit */
    int64_t launch_timeout;    /* for a script's own process to reach its exec; 0: no limit */
};

enum { USUAL_NODE_TIMEOUT = 15, BEATS_PER_TIMEOUT = 3 };

/* The seconds after which a process that has outlived KILL drains its node. */
enum { UNKILLABLE_AFTER = 60 };

/* The kernel takes no higher limit. */
enum { MOST_PROCESSES = 1 << 22 };

/* Its rows, which sit flat in the server's table. */
#define NODE_RULE(owner, number, field, kind) \
    ATTR_AT(owner, number, #field, nodes.field, kind), .setter = ROLE_MANAGER
// clang-format off
#define NODE_POLICY_ROWS(owner) \
    {NODE_RULE(owner, 150, node_timeout, INT), .initial = USUAL_NODE_TIMEOUT, .min = 1, \
     .max = INT32_MAX}, \
    {NODE_RULE(owner, 151, node_fail_requeue, INT), .initial = 310, .min = -INT32_MAX, \
     .max = INT32_MAX}, \
    {NODE_RULE(owner, 152, node_fence_program, TEXT), .max = 4096}, \
    {NODE_RULE(owner, 153, node_fence_timeout, INT), .initial = 60, .min = 1, .max = INT32_MAX}, \
    {NODE_RULE(owner, 154, node_fence_required, BOOL)}, \
    {NODE_RULE(owner, 155, health_check_program, TEXT), .label = "HealthCheckProgram", \
     .max = 4096}, \
    {NODE_RULE(owner, 156, health_check_interval, INT), .label = "HealthCheckInterval", \
     .initial = 300, .max = INT32_MAX}, \
    {NODE_RULE(owner, 157, health_check_timeout, INT), .label = "HealthCheckTimeout", \
     .initial = 60, .min = 1, .max = INT32_MAX}, \
    {NODE_RULE(owner, 148, max_job_processes, INT), .max = MOST_PROCESSES}, \
    {NODE_RULE(owner, 149, launch_timeout, INT), .initial = 300, .max = INT32_MAX}, \
    {ATTR_AT(owner, 158, "nodes_mostly_silent", nodes.mostly_silent, BOOL), .flags = ATTR_DERIVED}
// clang-format on

/* How the server wants an agent to watch its host. An agent starts with zeros. */
struct checkup {
    int64_t timeout; /* it beats BEATS_PER_TIMEOUT times in this long; 0: USUAL_NODE_TIMEOUT */
    char *program;
    int64_t interval;
    int64_t limit;
    char *gpus; /* the node's attribute */
    bool again; /* forget the last verdict, and run the program now */
};

/* What every report says of the host. */
struct vitals {
    int64_t clock_ms;       /* its steady clock; with 0, the report's dates are the server's own */
    int64_t mem;            /* what it really has, whatever it declares */
    bool checked;           /* the present program has given a verdict, */
    char *fault;            /* which is this, or NULL for a pass */
    char *gpu_fault;        /* a device that has gone */
    struct checkup checkup; /* what the agent goes by */
    int64_t date;           /* these two are for `berth doctor` */
    int64_t free_disk;      /* in its state folder; 0 if that is not known */
    char *disk_fault;       /* a folder that jobs need is full or read-only */
    int64_t hung_job;       /* one whose shepherd has stopped listening; 0: none */
};

/* Which of the server's own checks took a node offline. */
enum drainer {
    DRAINER_NONE,
    DRAINER_HEALTH,
    DRAINER_HARDWARE,
    DRAINER_LAUNCHES,
    DRAINER_KILLS,
    DRAINER_DISK,
    DRAINER_HANGS,
};

enum fencing { FENCING_NONE, FENCING_UNDER_WAY, FENCING_FAILED, FENCING_DONE };

/* What the server has seen of a node since it began to lead. See core/silence.h. */
struct sighting {
    int64_t silence; /* the seconds that count, since it was last heard */
    int64_t heard_at;
    enum fencing fencing;
    int64_t fence_after;     /* the `silence` at which one that failed is tried again */
    bool unproven;           /* its checks fail, or have yet to pass */
    int64_t launch_failures; /* in a row, by its own fault */
    int64_t clock_skew;      /* the seconds by which its date is ahead */
    int64_t free_disk;
};

struct node {
    char *name;
    struct host_facts facts;

    struct resources resources_available; /* ncpus and mem: in place of what the agent declares */
    struct strings queues; /* if not empty, it serves these alone, and they use only such nodes */
    int64_t priority;      /* higher nodes are filled first */
    int64_t reserved_cpus; /* the lowest slots, kept for the operating system */
    int64_t reserved_mem;
    bool offline; /* takes no new job */
    bool halted;  /* takes no new job, and its jobs were taken off it */
    char *comment;
    char *changed_by; /* who last set one of those three, and when */
    int64_t changed_at;
    enum drainer drainer; /* see node_drainer() */
    char *former_comment; /* from before that drain */
    int64_t known_mem;    /* the most that it has had, since an admin last accepted less */
    int64_t known_gpus;
    char *gpus;                /* see model/gpu_declare.h; NULL: as discovered */
    int64_t cpus_per_idle_gpu; /* these two are kept from jobs that have no GPU there */
    int64_t mem_per_idle_gpu;
    bool bind_memory;    /* a job's memory comes only from the NUMA nodes of its CPUs */
    struct gpus devices; /* its GPUs, however it came by them; see core/gpus.h */
    bool devices_lag;    /* others were discovered, and wait for runs to give these up */

    bool connected;
    struct sighting seen;
    bool in_maintenance; /* a tenant's keeper is KEEPER_MAINTENANCE */
    int64_t state_changed;
    int64_t load_percent; /* the host's load average, times 100 */
    int64_t free_mem;
    struct tenants tenants;
    int64_t used_cpus; /* by runs that are not suspended, each counted once */
    int64_t used_mem;
    struct resources resources_assigned; /* in a listing: the other counted ones */
    struct strings reservations;         /* in a listing too: the queues of those that it has, */
    enum reserved reserved;
    char *reserved_note; /* and the comment of maintenance that is open */
};

struct nodes {
    VEC_FIELDS(struct node);
};

/* A node's state in one word. */
enum node_condition {
    CONDITION_IDLE,
    CONDITION_MIXED,
    CONDITION_FULL,
    CONDITION_MAINTENANCE,
    CONDITION_OFFLINE,
    CONDITION_DOWN,
    CONDITION_LOGIN
};

extern const char *const node_condition_words[];
extern const struct schema host_facts_schema;
extern const struct schema tenant_schema;
extern const struct schema node_schema;
extern const struct schema checkup_schema;
extern const struct schema vitals_schema;
extern const char *const ability_words[];
extern const char *const drainer_words[]; /* as `changed_by` has them */
extern const char *const drainer_phrases[];

/* Its size, with what is kept for the operating system. */
int64_t node_total_cpus(const struct node *node);
int64_t node_total_mem(const struct node *node);
/* What jobs can have of it. */
int64_t node_cpus(const struct node *node);
int64_t node_mem(const struct node *node);

enum node_condition node_condition(const struct node *node);
bool node_is_down(const struct node *node);
bool node_takes_jobs(const struct node *node);
/* The check that keeps it offline; NONE once anyone else has had a say. */
enum drainer node_drainer(const struct node *node);
/* Why it is down, if that is not an admin's doing; else NULL. */
const char *node_ailment(const struct node *node);

bool node_policy_check(const struct node_policy *policy, struct error *err);
/* A node_timeout longer than node_fail_requeue would defeat it. */
int64_t node_policy_timeout(const struct node_policy *policy);

/* A node: one host that runs jobs. It has what its agent reports, what admins set, and what the
 * server works out. */
#pragma once

#include "model/preempt.h"
#include "model/resource.h"

enum ability {
    ABILITY_MEMORY_LIMIT = 1 << 0,
    ABILITY_CPU_SET = 1 << 1,
    ABILITY_CPU_WEIGHT = 1 << 2,
    ABILITY_CGROUP_KILL = 1 << 3, /* a cgroup, and not only a subreaper, finds every process */
    ABILITY_SWITCH_USER = 1 << 4,
    ABILITY_LOWER = 1 << 5, /* it can lower a job's priority, and restore it */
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
};

struct tenants {
    VEC_FIELDS(struct tenant);
};

/* How much of a node the reservations that are open have. */
enum reserved { RESERVED_NONE, RESERVED_PART, RESERVED_WHOLE, RESERVED_MAINTENANCE };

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

    bool connected;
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

extern const struct schema host_facts_schema;
extern const struct schema tenant_schema;
extern const struct schema node_schema;
extern const char *const ability_words[];

/* Its size, with what is kept for the operating system. */
int64_t node_total_cpus(const struct node *node);
int64_t node_total_mem(const struct node *node);
/* What jobs can have of it. */
int64_t node_cpus(const struct node *node);
int64_t node_mem(const struct node *node);

bool node_takes_jobs(const struct node *node);

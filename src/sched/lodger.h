/* What the scheduler keeps beside each tenant of a node. It is small and holds copies, so that
 * victims can be sought among all the cluster's runs without visiting their jobs.
 *
 * A suspended run keeps its slots, and so does a claim, so a slot can have several tenants. It is
 * counted once, for the one that leaves last. A lodger is tangled if it is suspended, is a claim or
 * shares a slot; only those ever need slot-by-slot reckoning. */
#pragma once

#include "base/spans.h"
#include "model/preempt.h"

/* How much a victim gives up. Each frees all that those before it do. */
enum strength {
    SPARED,
    LENDS,  /* its CPUs on the nodes: SHARE, LOWER */
    PAUSES, /* those at pools and limits too, and what else the site names: SUSPEND */
    LEAVES,
    STRENGTHS
};

/* A started job as a victim. */
struct exposure {
    int64_t worth; /* see sched/standing.h */
    const struct grade *grade;
    int64_t cpus;                    /* on all its nodes; 0 if the job has not started */
    int64_t since;                   /* the work that it would lose dates from then */
    int64_t until;                   /* when its clock stopped; FOREVER while it runs */
    unsigned char method[STRENGTHS]; /* its first for each, or NONE */
    unsigned char permitted;         /* a bit for each restraint that it can take */
    unsigned char restraint;         /* that it has now */
    bool has_notice;
    bool is_ending;
};

struct lodger {
    struct use *use;
    struct live_job *job; /* NULL for a stray */
    size_t part;          /* where it was last found among its run's */
    int64_t cpus;         /* 0 while it has no call on its slots */
    int64_t mem;
    int64_t measured_mem; /* if it asked for none */
    struct exposure exposure;
    int64_t idle_until; /* if it is suspended: work that ends by then may use its slots */
    bool is_exclusive;
    bool is_tangled;
};

struct lodgers {
    VEC_FIELDS(struct lodger);
};

/* A node's plain lodgers of one kind, summed. */
struct bundle {
    struct exposure kind; /* the first's */
    size_t first;
    int64_t cpus;
    int64_t mem;
    int64_t fewest_cpus;
    int64_t latest_since;
    double cpu_seconds; /* the sum of their CPUs times how much earlier than the first they began */
    bool is_spread;     /* their jobs, all of one size, are on other nodes too */
};

/* Empty after any change to a lodger, and made again when it is next needed. */
struct bundles {
    VEC_FIELDS(struct bundle);
    bool is_in_vain; /* some lodger is not plain, or they are of too many kinds */
};

struct live_node;
struct part;

/* Whether its kind says all about it as a victim, but for its size and age. */
bool lodger_is_plain(const struct lodger *lodger);
bool exposures_are_alike(const struct exposure *a, const struct exposure *b);
/* NULL if they must be looked at one by one. */
const struct bundles *lodgers_bundled(struct live_node *node);
void lodgers_changed(struct live_node *node);

enum strength method_strength(enum method method);

/* Whether a job that runs from now until `end` may have its slots, as far as this lodger goes. */
bool lodger_gives_way(const struct lodger *lodger, int64_t end);
/* Drops those that the node has ceased to offer, which a run may still be on. */
void slots_keep_offered(const struct live_node *node, struct spans *slots);
/* How many slots of tangled lodgers all of those give way on. */
int64_t lodgers_spare_cpus(const struct live_node *node, int64_t end);

/* What suspended runs that asked for no memory are using all the same. */
int64_t lodgers_unasked_mem(const struct live_node *node);

/* Chooses slots for such a job, near the part's GPUs, and takes none. If a forced start finds too
 * few, it shares the lowest busy ones. */
void lodgers_pick_slots(const struct live_node *node, int64_t count, int64_t end,
                        struct part *part);

/* The index of that run's tenant; SIZE_MAX if it has none. */
size_t lodgers_find(const struct live_node *node, int64_t job, int64_t run);

/* The cluster as the scheduler sees it: the model's objects, with the indexes that join them. The
 * core keeps it up to date; the scheduler proposes starts. */
#pragma once

#include "base/tree.h"
#include "model/config.h"
#include "model/job.h"
#include "model/node.h"
#include "sched/calendar.h"
#include "sched/lodger.h"

/* See sched/vacancy.h. */
struct vacancy {
    int64_t cpus;
    int64_t until;        /* a job that ends after this can have only */
    int64_t lasting_cpus; /* so many, */
    int64_t closes;       /* and none if it ends after this */
};

/* See sched/forecast.h. */
struct foreseen {
    uint64_t sweep;
    int64_t at;
    int64_t holds;
    bool has_changed;
};

struct live_node {
    struct node node;
    struct foreseen foreseen;
    struct stock stock;
    struct lodgers lodgers; /* one for each tenant, in the same order */
    struct bundles bundles;
    struct ints tangled; /* the indices of those that are; see sched/lodger.h */
    struct spans free_slots;
    int64_t idle_cpus; /* that only suspended runs have */
    struct spot *spot; /* see sched/scene.h */
    int64_t priority;  /* the keys of `by_fill` */
    int64_t free_cpus; /* with the idle ones; 0 unless it takes jobs */
    int64_t ordinal;   /* rises with its name */
    struct tree_link by_fill;
    struct vacancy vacancy;
    struct vacancy best_vacancy; /* of it and the nodes beneath it there */

    int64_t link; /* its agent's connection, or 0 */
    int64_t newest_link;
    struct tree_link by_link;
};

struct live_nodes {
    VEC_FIELDS(struct live_node *);
};

struct live_queue {
    struct queue queue;
    struct stock pool;
};

struct live_queues {
    VEC_FIELDS(struct live_queue *);
};

/* A job's place in line. It is copied from the job, since a tree's keys must stand still. */
struct rank {

    int64_t starving_since; /* FOREVER unless it is starving */
    int64_t queue_priority;
    int64_t priority;
    double score; /* higher goes first */
    int64_t position;
    int64_t id;
    int64_t urgency;     /* counts first: a job goes before those that it could preempt */
    int64_t reservation; /* before even that: the jobs of each are a line of their own */
};

struct live_job {
    struct job job;
    struct live_queue *queue; /* NULL once it has finished */
    struct job_entry *entry;  /* see sched/cohort.h */
    int64_t id;               /* the job's, where a search of the tree has it at hand */
    struct tree_link by_id;
    int64_t followers; /* the dormant jobs that it is counted for */
    bool is_drowsy;

    struct shape *shape; /* while it is ready: it lacks only room */
    struct rank rank;
    struct tree_link in_shape;
    struct estimate estimate; /* good only while `estimated` is the cluster's */
    uint64_t estimated;
    const struct strings *shunned; /* if not NULL, in place of its excluded hosts */

    int64_t expected_end; /* while it has started */
    struct uses pool_uses;
    struct amounts pool_kept; /* in each of those pools, while it is suspended */
    /* While it is restrained: when that should end; 0 if nothing says; UNLIMITED if it has a
     * keeper. */
    int64_t returns;
    int64_t shown_returns; /* these three are as its tenants have them */
    enum method shown_restraint;
    enum keeper shown_keeper;

    struct exposure exposure; /* while it has started */
    int64_t steps_end;        /* by the limits of those that run; 1 with no limit, 0 with no step */
    /* While victims are being chosen: */
    enum strength supposed;
    unsigned char traits, traits_after; /* before and after it yields; see sched/soft.h */
    uint64_t hunted;                    /* the last scene that had it */

    const struct grade *grade;   /* see sched/accounts.h */
    const struct budget *budget; /* in its queue, or that of its claim */
    struct member *member;       /* its association */
    struct ints charges;         /* these three are sched/budget.c's own */
    struct live_job *next_charged, **charged_from;

    struct live_reservation *reservation; /* that it is in; see sched/reserved.h */
    struct tree_link in_reservation;

    struct live_job *array; /* of an unfinished task */
    struct tree tasks;      /* of an array: the unfinished ones that are jobs, by index */
    struct tree_link in_array;
    int64_t started_tasks;  /* those that count against its limit, */
    bool counts_as_started; /* as this one does */

    /* The core's own book-keeping. */
    int64_t refile_at; /* when the time alone will change its place */
    struct tree_link timer;
    struct tally counted;     /* what it adds to its queue's and the server's tally */
    struct tree_link in_save; /* in `unsaved`, or once finished and saved, in `retiring` */
    int64_t save_serial;      /* 0 while it is unsaved */

    bool has_claim;       /* on its nodes */
    int64_t outranked_by; /* the last job that it gave its claim up for */
    uint64_t claim_tried; /* the `releases` at which it last looked for other room */
    int64_t claim_tried_at;
    uint64_t awaited; /* the last round in which a claim had it as a victim, */
    bool must_leave;  /* and whether one then needed it gone */

    struct ints waiters; /* connections that wait for it to finish */
};

struct live_jobs {
    VEC_FIELDS(struct live_job *);
};

/* The started jobs of one worth. */
struct stratum {
    int64_t worth;
    int64_t cpus;
};

struct strata {
    VEC_FIELDS(struct stratum); /* the lowest first */
};

struct cluster {
    struct settings settings;
    struct resource_defs resources;
    int64_t next_resource;
    struct stock pool;
    struct live_queues queues; /* by number */
    struct live_nodes nodes;   /* by host_compare() */

    /* Nodes in the order that they are filled: by priority, then the fullest first, so that empty
     * ones stay whole for wide jobs. */
    struct tree by_fill;
    int64_t free_cpus;
    int64_t smallest_node, largest_node; /* bounds on any node's CPUs */
    struct ints node_hints;              /* by a name's hash: where it was last found */
    struct calendar calendar;
    int64_t endless_runs;

    /* See sched/standing.h. */
    int levels[TRAIT_SETS];
    int64_t timeouts[METHODS];
    struct strata strata;
    uint64_t scenes;

    struct tree shapes; /* see sched/line.h */
    struct tree line;
    size_t ready; /* of the jobs that are awake */
    /* The core's. Wakes a dormant job, given one that is before it in its cohort. */
    void (*wake)(struct cluster *, struct job_entry *, const struct live_job *before);
    /* The last pass started nothing, and all that has changed since is that jobs have joined the
     * line; the first of those, if there are any, is the newcomer. */
    bool is_stuck;
    bool has_newcomer;
    struct rank newcomer;
    struct learning *learning; /* see sched/learning.h */
    struct accounts *accounts; /* see sched/accounts.h */
    struct reservations *reservations;
    struct planning *planning; /* see sched/planning.h */
    int64_t over_soft;         /* how many soft limits are exceeded */

    uint64_t version;   /* rises with any change that could alter a plan */
    uint64_t layout;    /* rises when what an empty cluster could run may have changed */
    uint64_t estimated; /* rises with each round of estimates */
};

/* For `slice`, see sched/planning.h. */
void cluster_init(struct cluster *cluster, int64_t slice);
/* Frees what only the scheduler has, once the jobs and nodes have gone. */
void cluster_end(struct cluster *cluster);

struct live_queue *cluster_queue(const struct cluster *cluster, const char *name);
struct live_node *cluster_node(const struct cluster *cluster, const char *name);
/* Where a node of this name is, or would go. */
size_t cluster_node_index(const struct cluster *cluster, const char *name);

/* After a change to what the node uses. */
void cluster_refile_node(struct cluster *cluster, struct live_node *node);
void cluster_unfile_node(struct cluster *cluster, struct live_node *node);
/* After a change to what it offers, or to whether it takes jobs. */
void cluster_measure_node(struct cluster *cluster, struct live_node *node);
/* After a change to any queue or setting. */
void cluster_measure_pools(struct cluster *cluster);

/* Adds those of the resources that have any of the flags. */
void cluster_amounts(const struct cluster *cluster, const struct resources *resources,
                     unsigned flags, struct amounts *amounts);
/* What a job takes from the pools of its queue and the server. */
void cluster_pool_amounts(const struct cluster *cluster, const struct demand *demand,
                          struct amounts *amounts);
const struct resource_def *cluster_resource_at(const struct cluster *cluster, int64_t index);
/* Whether a suspension that releases those, besides CPUs, gives the resource back. */
bool cluster_releases(const struct cluster *cluster, const struct strings *released,
                      int64_t resource);

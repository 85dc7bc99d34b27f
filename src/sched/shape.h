/* A shape is all that decides where and when a job can run: its demand, its length and its queues.
 * Jobs of one shape fit or fail together, so a pass tries each shape once and not each job. */
#pragma once

#include "sched/cluster.h"

/* CPUs, memory, and the other counted resources that one job asks of nodes. */
enum { MOST_DIMENSIONS = 12 };

/* Amounts of the shape's dimensions. */
struct room {
    int64_t of[MOST_DIMENSIONS];
};

struct budget_list {
    VEC_FIELDS(const struct budget *);
};

struct shape {
    struct demand demand;
    int64_t duration;        /* as planned */
    int64_t min_duration;    /* 0 unless it may shrink */
    int64_t likely_duration; /* 0 unless it is predicted to be shorter */
    struct live_queues queues;
    struct budget_list budgets; /* one for each queue, or none if no limit applies in any */
    /* Whom it may preempt. */
    const struct grade *grade;
    struct strings targets;
    enum method intrudes;
    bool takes_no_victims;
    int64_t limit;                         /* its walltime, which reservations go by */
    const struct live_reservation *inside; /* NULL outside any */

    /* What shape_new() works out. */
    size_t dimensions;
    int64_t resource[MOST_DIMENSIONS]; /* the first two are RESOURCE_CPUS and RESOURCE_MEM */
    struct room *chunk_needs;          /* for each group */
    struct room node_need;
    struct room first_need; /* on its first node only */
    bool has_first_need;
    struct resources *matches; /* for each group: what is not counted, but must be offered */
    struct amounts totals;     /* what it takes from pools */
    int64_t cpus;

    /* See sched/line.h. */
    uint64_t hash; /* of part of the key: a search mostly reads only this and the link */
    struct tree_link by_key;
    struct tree jobs;
    size_t members;
    struct rank rank;
    struct tree_link in_line;
    struct tree *parked_in; /* in place of the line */

    /* See sched/form.h. */
    struct form *form;
    struct tree_link in_form;
    int64_t shortest; /* of it and the shapes beneath it there */

    struct estimate booked; /* see sched/layout.h */

    /* Answers that are kept while the cluster's layout stays the same. */
    uint64_t judged;
    bool can_run;
    struct amounts given; /* its totals, with all that it gets of whole nodes */
};

/* Copies the key of `like`, and compiles it. NULL if it has too many dimensions. */
struct shape *shape_new(const struct cluster *cluster, const struct shape *like);
void shape_free(struct shape *shape);
/* Frees the lists of a key, which borrows the rest. */
void shape_free_key(struct shape *key);
const struct budget *shape_budget(const struct shape *shape, const struct live_queue *queue);
/* The id of the one that it is inside; else 0. */
int64_t shape_reservation(const struct shape *shape);
int shape_compare(const struct shape *a, const struct shape *b);
/* The least that its fullest node must give. */
struct room shape_need_on_one_node(const struct shape *shape, bool is_first);

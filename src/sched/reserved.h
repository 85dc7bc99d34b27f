/* Reservations as the scheduler sees them. Each has a holding on every stock of which it keeps
 * some: its nodes, and the server's pool. A holding has amounts; its times are the reservation's
 * occurrences, so a standing one costs a node no more than any other. A stock with no holding is
 * tested as if there were no reservations. */
#pragma once

#include "model/reservation.h"
#include "sched/cluster.h"

struct holding {
    struct live_reservation *of;
    struct stock *stock;    /* NULL if its node has been deleted */
    struct live_node *node; /* NULL then, and for the pool */
    size_t part;            /* its index, if it is on a node */
    bool whole;             /* it has all of every resource, whatever the amounts */
    struct amounts amounts;
};

struct live_reservation {
    struct reservation reservation;
    struct live_queue *queue;
    struct holdings holdings; /* one for each part, in the same order; then any on the pool */
    struct uses stops;        /* of nothing: a sweep stops at the end of each occurrence */
    struct tree jobs;         /* the unfinished ones, by id */
};

struct reservations {
    VEC_FIELDS(struct live_reservation *); /* by id */
    int64_t now;
    struct stock nothing; /* which the stops use */

    /* The core's own book-keeping. */
    int64_t wake;      /* when one may next open, end or go */
    uint64_t reviewed; /* the cluster's layout at the last review */
    int64_t review_at; /* if not 0, there must be another by then */
    bool any_degraded;
    int64_t work_at;     /* the second in which */
    int64_t work;        /* that many nodes were tested for degraded ones, */
    int64_t last_mended; /* and the last of those */
    uint64_t followed;   /* the cluster's version when the rolls last were, */
    int64_t followed_at; /* and the time */
};

struct period {
    int64_t start;
    int64_t end;
};

/* The first occurrence that ends after `time`. False if there is none. */
bool reserved_period(const struct reservation *reservation, int64_t time, struct period *period);
/* The first moment that lies in an occurrence of both; 0 if there is none. */
int64_t reserved_overlap(const struct reservation *a, const struct reservation *b);
/* The last start of any reservation that is after now and before `time`; 0 if there is none. */
int64_t reserved_start_before(const struct cluster *cluster, int64_t time);

/* Where the one with this id is, or would go. */
size_t reserved_index(const struct cluster *cluster, int64_t id);
struct live_reservation *reserved_by_id(const struct cluster *cluster, int64_t id);
struct live_reservation *reserved_by_name(const struct cluster *cluster, const char *name);
/* That of its queue, or else the one that it names; NULL if there is neither. */
struct live_reservation *reserved_for(const struct cluster *cluster, const struct job *job,
                                      const struct queue *queue);

/* When a job that has started must end, by its walltime or its reservation; FOREVER if never. */
int64_t reserved_job_limit(const struct live_job *job, int64_t now);
/* The id of the one that the use's job is in; else 0. */
int64_t reserved_for_use(const struct use *use);

/* The node of one of its parts; NULL if that has been deleted. */
struct live_node *reserved_node(const struct cluster *cluster,
                                const struct reservation *reservation,
                                const struct reserved_part *part);

/* Makes its holdings anew, from its parts and times. */
void reserved_hold(struct cluster *cluster, struct live_reservation *live);
void reserved_let_go(struct cluster *cluster, struct live_reservation *live);
/* Before a node is deleted. */
void reserved_forget_stock(struct stock *stock);

const struct holding *holding_on(const struct stock *stock, int64_t reservation);
int64_t holding_amount(const struct holding *holding, int64_t resource);
/* The amounts of a part, with CPUs and memory first. */
void reserved_part_amounts(const struct cluster *cluster, const struct reserved_part *part,
                           struct amounts *amounts);
/* What a demand keeps of the server's pool: licences and the like. */
void reserved_pool_amounts(const struct cluster *cluster, const struct demand *demand,
                           struct amounts *amounts);

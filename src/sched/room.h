/* The test of one node, or one pool, for one shape. Placing a job and explaining why it cannot be
 * placed both use it. */
#pragma once

#include "model/reservation.h"
#include "sched/shape.h"

enum view {
    VIEW_CALENDAR,  /* as it is, or will be at the sweep's time, less what is booked before `end` */
    VIEW_EMPTY,     /* as if no job ran; with an `end`, reservations count */
    VIEW_WHOLE,     /* and as if every node were up */
    VIEW_RESERVING, /* as it will be during the occurrences of `reserving` */
};

/* Where and when a shape is being tried. */
struct trial {
    const struct cluster *cluster;
    const struct shape *shape;
    const struct live_queue *queue;
    enum view view;
    const struct sweep *sweep;
    int64_t end;
    const char *group; /* the value that its nodes must have of the demand's `group` */
    bool past_limits;  /* it may be given more than resources_max */
    bool any_queue;    /* nodes outside the queue may be used too */
    int64_t duration;  /* from now to `end`, for limits on minutes */
    /* If not NULL, the nodes to try, in order. Each has its `spot`. */
    const struct live_nodes *only;
    bool past_reservations;              /* but for the job's own */
    bool only_open_reservations;         /* later ones do not count, whatever its end */
    const struct reservation *reserving; /* in place of a job */
    bool only_held;                      /* and only on the nodes that it has */
};

enum obstacle_kind {
    OBSTACLE_NONE,
    OBSTACLE_OTHER_QUEUE,
    OBSTACLE_EXCLUDED,
    OBSTACLE_OUTSIDE, /* the job's reservation */
    OBSTACLE_OTHER_HOST,
    OBSTACLE_CONSTRAINT,
    OBSTACLE_MISMATCH, /* `resource` does not have the value asked for */
    OBSTACLE_DOWN,
    OBSTACLE_OFFLINE,
    OBSTACLE_SHARED,   /* the job wants it all, and others have some */
    OBSTACLE_SHORT,    /* of `resource`, which has `have` */
    OBSTACLE_KEPT,     /* the same, only because the node keeps some for its idle GPUs */
    OBSTACLE_GPU_TYPE, /* its GPUs are of a type whose limit leaves the job too few */
};

struct obstacle {
    enum obstacle_kind kind;
    const char *resource;
    int64_t index; /* if it is short: the resource's */
    int64_t have;
};

/* For a walk over the nodes that is at that index. It would otherwise spend most of its time
 * waiting for memory. */
void room_fetch_ahead(const struct live_nodes *nodes, size_t at);

/* Whether the node is one of those of the job's queue, or of its reservation. */
bool room_is_within_reach(const struct trial *trial, const struct live_node *node,
                          struct obstacle *why);
/* What is left on the node for chunks, once the demand's per-node amounts are taken. False, with
 * the cause, if the job cannot use the node at all. */
bool room_on(const struct trial *trial, const struct live_node *node, bool is_first,
             struct room *room, struct obstacle *why);
/* How many chunks of a group fit in `room`, on a node that already has `placed` of the job's. If
 * that is fewer than `wanted`, `why` says what stops the next. */
int64_t room_holds(const struct trial *trial, const struct live_node *node, const struct room *room,
                   size_t group, int64_t placed, int64_t wanted, struct obstacle *why);
/* What the trial sees of one resource in a stock. */
int64_t room_in(const struct trial *trial, const struct stock *stock, int64_t resource);

/* The same on a node, where idle CPUs of other runs may count too. */
int64_t room_of_node(const struct trial *trial, const struct live_node *node, int64_t resource);

/* For a start now: the limit that those totals would break, or NULL. */
struct limit *room_in_limits(const struct trial *trial, const struct amounts *totals);

/* Whether the queue and the server have what the job needs of them. */
bool room_in_pools(const struct trial *trial, struct obstacle *why);

/* The cluster as the scheduler sees it: the model's objects, with the indexes that join them. The
 * core keeps it up to date; the scheduler only reads it and proposes starts. */
#pragma once

#include "base/tree.h"
#include "model/config.h"
#include "model/job.h"
#include "model/node.h"

struct live_node {
    struct node node;
    int64_t cpus; /* node_cpus() and node_mem(), which every placement reads */
    int64_t mem;
    uint64_t kept_in_pass; /* in that pass, a blocked job is waiting for this node */
    int64_t link;          /* its agent's connection, or 0 */
    int64_t newest_link;
    struct tree_link by_link;
};

/* A job's place in line. It is copied from the job, since a tree's keys must stand still. */
struct rank {
    int64_t queue_priority;
    int64_t priority;
    int64_t id;
};

struct live_job {
    struct job job;
    struct queue *queue; /* NULL once it has finished */
    struct rank rank;
    struct tree_link by_id;
    struct tree_link in_line; /* in `ready`, or in the core's tree of jobs that wait for a time */
    struct tree *line;

    /* The core's own book-keeping. */
    struct tally counted;     /* what it adds to its queue's and the server's tally */
    struct tree_link in_save; /* in `unsaved`, or once finished and saved, in `retiring` */
    int64_t save_serial;      /* 0 while it is unsaved */
    struct ints waiters;      /* connections that wait for it to finish */
};

struct cluster {
    struct settings settings;
    struct {
        VEC_FIELDS(struct queue *);
    } queues; /* by number */
    struct {
        VEC_FIELDS(struct live_node *);
    } nodes;           /* by host_compare() */
    struct tree ready; /* jobs that lack only room, by rank */
    uint64_t passes;
};

void cluster_init(struct cluster *cluster);

struct queue *cluster_queue(const struct cluster *cluster, const char *name);
struct live_node *cluster_node(const struct cluster *cluster, const char *name);
/* Where a node of this name is, or would go. */
size_t cluster_node_index(const struct cluster *cluster, const char *name);

struct rank rank_of(const struct job *job, const struct queue *queue);

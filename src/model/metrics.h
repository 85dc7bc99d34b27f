/* The cluster in figures, for monitoring. Nothing here names a user, an account or a job, so anyone
 * may read it. */
#pragma once

#include "model/config.h"
#include "model/hook.h"

struct histogram {
    struct ints counts; /* of the values up to each bound and over the last; then of the rest */
    int64_t sum;
};

/* Each ends in 0. */
extern const int64_t wait_bounds[]; /* seconds */
extern const int64_t sync_bounds[]; /* microseconds */

/* Since the server began to lead. A list may stop short, where the rest are 0. */
struct metric_counts {
    int64_t submitted;
    int64_t started;
    struct ints runs_ended;  /* by outcome */
    struct ints finished;    /* likewise */
    int64_t used;            /* core-seconds, of the runs that have ended */
    struct ints preemptions; /* by method */
    struct ints lost;        /* core-seconds, likewise */
    struct histogram waits;  /* from being free to start, until starting */
    struct histogram syncs;
};

struct metrics {
    int64_t started;
    bool scheduling;
    struct metric_counts counters;
    struct queues queues; /* names and tallies; one with no name has all those of reservations */
    struct ints nodes;    /* by enum node_condition */
    int64_t cpus;         /* of all nodes, */
    int64_t usable_cpus;  /* of those that take jobs, */
    int64_t used_cpus;    /* and that jobs have */
    int64_t mem;
    int64_t used_mem;
    int64_t gpus;
    int64_t used_gpus;
    int64_t reservations;
    struct hook_stats hooks; /* without the text of a failure */
};

extern const struct schema metric_counts_schema;
extern const struct schema metrics_schema;

void counts_add(struct ints *counts, size_t index, int64_t amount);
int64_t counts_get(const struct ints *counts, size_t index);
void histogram_add(struct histogram *histogram, const int64_t *bounds, int64_t value);

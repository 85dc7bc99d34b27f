/* Sparing a sweep the stops at which reservations rule a job out. Each stop that is tried costs a
 * test of every node, and with reservations the count of free CPUs no longer tells which to try. */
#pragma once

#include "sched/reserved.h"
#include "sched/shape.h"

/* Start with all zeros, and free `walls` afterwards. */
struct sweep_guide {
    struct {
        VEC_FIELDS(const struct reservation *);
    } walls; /* those that by themselves leave too few CPUs */
    int64_t tries;
    int64_t stride; /* once the tries have cost too much: how many stops to pass over, */
    int64_t passed; /* and how many have been */
};

/* Whether the sweep's stop is worth a trial that lasts until `end`. After many that have failed it
 * takes ever longer strides, so the start that is found may not be the earliest. */
bool reserved_stop_is_worth_trying(const struct cluster *cluster, const struct shape *shape,
                                   const struct sweep *sweep, int64_t end,
                                   struct sweep_guide *guide);

/* A sweep for one shape, which stops only where the shape may fit. It keeps a count of what the
 * nodes could hold, and tests a node again only when something ends there. That count can be too
 * high, since later bookings and reservations draw nearer, so it is checked before each stop. */
#pragma once

#include "sched/reserved.h"
#include "sched/vacancy.h"

struct forecast {
    struct sweep sweep;
    struct cluster *cluster;
    const struct shape *shape;
    int64_t duration;
    int64_t least_cpus;
    struct live_nodes watched; /* they have had the CPUs; see their `foreseen` */
    struct live_nodes changed; /* since they were last tested */
    struct supply supply;

    struct {
        VEC_FIELDS(const struct reservation *);
    } walls; /* those that by themselves leave too few CPUs */
    int64_t tries;
    int64_t wasted; /* nodes that were tested for stops that came to nothing */
    int64_t stride; /* once that is too many: how many stops to pass over, */
    int64_t passed; /* and how many have been */
};

void forecast_begin(struct forecast *forecast, struct cluster *cluster, const struct shape *shape,
                    int64_t now, int64_t duration);
void forecast_end(struct forecast *forecast);

/* Whether the sweep's stop is worth a trial. After many that have failed it takes ever longer
 * strides, so the start that is found may not be the earliest. */
bool forecast_is_fair(struct forecast *forecast);
/* Whether a trial at that stop could use the node. */
bool forecast_has(const struct sweep *sweep, const struct live_node *node);

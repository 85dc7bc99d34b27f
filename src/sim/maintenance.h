/* Maintenance in a replay: every node gets the same time on each of some dates, in one window for
 * the whole cluster or in a roll. Both are ordered on the date, and neither stops a job. */
#pragma once

#include "sim/replay.h"

struct maintenance_terms {
    int64_t duration;
    int64_t dates;
    int64_t at_once;
    int64_t seed;
};

/* One way of doing it, as a replay goes. */
struct maintenance {
    const struct maintenance_terms *terms;
    bool rolls;
    struct ints dates;
    size_t ordered;
    int64_t busy_since;   /* when the one that is under way was ordered; UNSET if there is none */
    struct stay commands; /* the simulated agents' notes on a roll's jobs */

    int64_t turns;   /* that nodes have had */
    int64_t elapsed; /* from each order until its last node was back */
    double wasted;   /* core-seconds; see maintenance_waste() */
};

/* Sends a request as root, and fills the initialised reply. */
typedef bool ask_fn(void *context, const struct request *request, struct reply *reply);

struct core;

/* Replays both ways and prints the figures. */
bool maintenance_compare(const struct workload *workload, struct variant variant,
                         const struct maintenance_terms *terms, bool json, struct error *err);

/* ---- For the driver. `now` and the dates are in the workload's seconds. ---- */

/* INT64_MAX while one is under way, and after the last. */
int64_t maintenance_next_date(const struct maintenance *maintenance, int64_t now);
/* Notes the end of one, and orders the next if it is due. False if the core refuses. */
bool maintenance_advance(struct maintenance *maintenance, const struct core *core, int64_t now,
                         ask_fn *ask, void *context);

/* Over the next `seconds`, in which nothing happens: the core-seconds that stand idle on nodes that
 * are not having their turn, while a waiting job would fit if there were no maintenance, and does
 * not fit as it is. */
double maintenance_waste(const struct core *core, int64_t seconds);

/* When and where a shape can run, going by the calendar. */
#pragma once

#include "sched/place.h"

struct plan {
    const struct shape *shape;
    struct live_queue *queue;
    int64_t start;
    int64_t duration; /* less than the shape's, if it shrank to fit */
    struct placement placement;
};

/* A job ends with its reservation. */
int64_t plan_end(const struct shape *shape, int64_t start, int64_t duration);
void plan_list_parts(const struct cluster *cluster, const struct plan *plan, struct parts *parts);

/* Whether it would fit if no job ran. If not, there is nothing to wait for. */
bool plan_is_possible(const struct cluster *cluster, struct shape *shape);

/* What it would count for against limits. */
const struct amounts *plan_totals(const struct cluster *cluster, struct shape *shape);
/* For a start now, at its shortest. */
struct trial plan_trial(const struct cluster *cluster, const struct shape *shape,
                        const struct live_queue *queue, int64_t now);
/* If a limit keeps it from starting now in each of its queues, that of the first; else NULL. */
struct limit *plan_blocker(const struct cluster *cluster, struct shape *shape, int64_t now);

/* A start now that delays no booking. Free the plan's placement afterwards. */
bool plan_now(const struct cluster *cluster, const struct shape *shape, int64_t now,
              struct plan *plan);

/* The same, if it keeps to its likely duration. */
bool plan_now_at_risk(const struct cluster *cluster, const struct shape *shape, int64_t now,
                      struct plan *plan);

/* Finds the earliest start after now that delays no booking, and books it. What that costs is taken
 * from *work, and it gives up when that runs out. */
bool plan_and_book(struct cluster *cluster, const struct shape *shape, int64_t now, int64_t *work,
                   struct plan *plan);

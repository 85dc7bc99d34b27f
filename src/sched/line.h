/* The line of ready jobs. Each shape keeps its jobs by rank, and the line has the shapes by the
 * rank of their first job. */
#pragma once

#include "sched/shape.h"

void line_init(struct cluster *cluster);

/* The key of the job's shape, which borrows its demand. Call shape_free_key() afterwards. It has
 * those of the job's queues that may start it now, or with `any_queue`, its own. */
struct shape line_key(const struct cluster *cluster, const struct live_job *live, bool any_queue);

/* With its rank set. */
void line_add(struct cluster *cluster, struct live_job *job);
/* Does nothing unless the job is ready. */
void line_remove(struct cluster *cluster, struct live_job *job);
/* For a job that wakes or falls asleep, which is no news to the scheduler. It has a shape. */
void line_enter(struct cluster *cluster, struct live_job *job);
void line_leave(struct cluster *cluster, struct live_job *job);
/* As line_enter(), for one that has only its rank. */
void line_slip_in(struct cluster *cluster, struct live_job *job);
void line_rerank(struct cluster *cluster, struct live_job *job, const struct rank *rank);

/* The first job of the first shape that is not before `from`, which may be NULL. */
struct live_job *line_seek(const struct cluster *cluster, const struct rank *from);
/* The first job in that reservation, or in one with a lower id. Those in none come last, under 0.
 */
struct live_job *line_front(const struct cluster *cluster, int64_t reservation);
/* The first job of the shape after this job's, which passes over the rest of its own. */
struct live_job *line_next_shape(const struct live_job *job);

/* Takes the job's shape out of the line and into a limit's tree, until that has more room. Returns
 * the first job of the next shape. */
struct live_job *line_park(struct cluster *cluster, const struct live_job *job,
                           struct tree *parked);
void line_unpark(struct cluster *cluster, struct tree *parked);

/* Hides a job until it is brought back, so that the next of its shape comes up. That may wake one.
 */
void line_set_aside(struct cluster *cluster, struct live_job *job);
void line_bring_back(struct cluster *cluster, struct live_job *job);

int rank_compare(const struct rank *a, const struct rank *b);

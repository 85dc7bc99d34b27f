/* The scheduling pass, with backfill. Ready jobs are taken in order of rank, and each starts if it
 * fits. The first `backfill_depth` that do not fit get a booking at their earliest start, and a
 * later job starts only if it delays none of those, or if the policy takes the risk that it may.
 * A job that does not fit claims its room from victims, if it can; one that a limit stops is parked
 * on that limit, and books nothing.
 *
 * Its cost follows what could start, and not the length of the line. It ends when no CPU is free;
 * a job that fails takes the rest of its shape with it; once the bookings are taken it goes by
 * forms (sched/backfill.h); and nothing is booked until a later job could otherwise start.
 *
 * Each open reservation's jobs have a pass of their own, so that none waits for a job outside. */
#pragma once

#include "sched/blocked.h"

/* Must charge the plan to its nodes and pools, and file the job anew. It may take other jobs
 * out of the line, or file them anew, but not free them. */
typedef void start_fn(void *context, struct live_job *job, const struct plan *plan);

/* The same for a claim, whose contents it takes over. */
typedef void claim_fn(void *context, struct live_job *job, struct claim *claim);

/* It may pause, and is then due again at once. */
void pass_run(struct cluster *cluster, int64_t now, start_fn *start, claim_fn *claim,
              void *context);

/* In place of a pass, while nothing may start. */
void pass_forgo(struct cluster *cluster);
/* When another is needed though nothing happens; INT64_MAX if never. */
int64_t pass_next_due(const struct cluster *cluster, int64_t now);

/* Fills the empty `claim` with the one that a pass would make for a ready job, if any. */
void pass_foresee_claim(struct cluster *cluster, const struct live_job *job, int64_t now,
                        struct claim *claim);

/* Makes the bookings that a pass would have made on reaching that rank. The caller drops them. */
void pass_book_ahead(struct cluster *cluster, const struct rank *rank, int64_t now);

/* Sets the `estimate` of ready jobs, as if each in turn were booked, for as many as a bounded
 * amount of work allows. Does nothing if they are still good. */
void pass_estimate(struct cluster *cluster, int64_t now);

bool pass_has_estimate(const struct cluster *cluster, const struct live_job *job, int64_t now);

/* As pass_estimate(), but if the next pass would start the job, that is its estimate. */
void pass_estimate_newcomer(struct cluster *cluster, struct live_job *job, int64_t now);

/* How many blocked jobs are booked. With 0, the first of them ends the pass. */
size_t pass_depth(const struct settings *settings);

/* The reservations in memory, with their queues and their jobs. Whoever changes one calls
 * reservation_changed(). The requests are in reserve*.c, the passing of time in
 * reservations_clock.c, and the loss of nodes in reservations_review.c. */
#pragma once

#include "core/call.h"
#include "sched/reserved.h"

/* ---- For the rest of the core ---- */

/* After the jobs, and before the nodes and queues. */
void reservations_free(struct core *core);
/* Takes over what a stored one owns. False if its queue is missing. */
bool reservation_load(struct core *core, const struct reservation *reservation);

/* Opens and closes those whose time has come. */
void reservations_wake(struct core *core);
int64_t reservations_next_wake(const struct core *core);
/* Before a pass: moves, degrades or restores those whose nodes have changed. */
void reservations_review(struct core *core);

/* Sets the job's `reservation`, once it has its `queue`. */
void reservations_file_job(struct core *core, struct live_job *job);
void reservations_unfile_job(struct core *core, struct live_job *job);
/* Whether the job may go to the reservation of its queue, or the one that it names, if any. */
bool reservations_admit(const struct cluster *cluster, const struct queue *queue,
                        const struct job *job, bool past_lists, struct error *err);
/* Fills in what a listing shows of the node's reservations. */
void reservations_show_node(const struct live_node *live, struct node *shown);

bool on_reserve(struct call *call, struct error *err);
bool on_reserve_alter(struct call *call, struct error *err);
bool on_unreserve(struct call *call, struct error *err);
bool on_list_reservations(struct call *call, struct error *err);

/* ---- For one another ---- */

/* Takes over what it owns, and makes its queue. Follow with reservation_changed(). */
struct live_reservation *reservation_add(struct core *core, const struct reservation *reservation);
/* Saves it, and lets its queue, its jobs and the scheduler see the change. */
void reservation_changed(struct core *core, struct live_reservation *live);
/* For one that is CLOSING and has no jobs left. */
void reservation_remove(struct core *core, struct live_reservation *live);
void reservation_announce(struct core *core, const struct reservation *reservation,
                          enum reservation_news news);
/* The one that the request names, if it has not ended and the caller may change it. */
struct live_reservation *reservation_to_change(const struct call *call, struct error *err);

/* Their ids, which stay good while the jobs change. Free them afterwards. */
struct ints reservation_jobs(const struct live_reservation *live);
bool reservation_has_running_jobs(const struct live_reservation *live);
/* For a job that has been requeued: if its reservation has ended meanwhile, it cannot wait there.
 */
void reservation_review_requeued(struct core *core, struct live_job *job);
/* Ends it now, and its jobs with it. */
void reservation_close(struct core *core, struct live_reservation *live, enum reservation_news why);

/* The checks that a draft meets when it is made, and again when that is altered. The last takes
 * `later` as the driver has set it. */
bool reservation_check_caller(const struct call *call, const struct reservation *asked,
                              struct error *err);
bool reservation_check_demand(const struct call *call, struct reservation *draft,
                              const struct demand *before, struct error *err);
bool reservation_check_times(const struct core *core, struct reservation *draft, bool with_rule,
                             struct error *err);

/* Gives a draft the demand and time of its `from_job`, and parts. */
bool reservation_for_job(const struct call *call, struct reservation *draft, struct error *err);

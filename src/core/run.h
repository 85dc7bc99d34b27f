/* A run, from its placement until its last node has cleaned up.
 *
 * Each part that is not `released` has a tenant on its node. A tenant may outlast its part, when a
 * run is abandoned without waiting: it is then a stray, and holds its resources until the agent
 * says that it has ended. */
#pragma once

#include "core/state.h"
#include "sched/plan.h"

/* A start_fn. Given an array, it starts the next task. */
void run_start(void *context, struct live_job *job, const struct plan *plan);
/* The same on parts that have their slots, which it takes over. A walltime of 0 is its own. */
void run_begin(struct core *core, struct live_job *job, struct parts parts, int64_t walltime);
/* The rest of a start, which runjob hooks can delay. */
void run_launch(struct core *core, struct live_job *job);
/* Gives a job from the store its nodes back. False if its queue or a node is missing. */
bool run_restore(struct core *core, struct live_job *job);

/* The part of that run on that node, if it is still to be released; else NULL. */
struct part *run_part(const struct live_job *job, int64_t run, const struct live_node *node);
/* Whether any part that is not released has yet to obey that yield order; with INT64_MAX, whether
 * there is any. It looks outward from `near`, so asking after each part's answer is not quadratic.
 */
bool run_awaits_part(const struct run *run, const struct part *near, int64_t serial);
void run_order_launch(struct core *core, const struct live_job *job, const struct part *part);
void run_order_steering(struct core *core, const struct live_job *job, const struct part *part);
/* To every part that is still there. */
void run_steer(struct core *core, const struct live_job *job);

/* Tells a RUNNING job's parts to stop. `by` may be NULL. */
void run_stop(struct core *core, struct live_job *job, enum outcome outcome,
              const struct identity *by);
/* Stops it as a casualty of its node, to run again if it may. */
void run_fail(struct core *core, struct live_job *job, const char *note);
/* The part's node has cleaned up, or is no longer waited for. The last part ends the run. */
void run_release(struct core *core, struct live_job *job, struct part *part);
/* Stops waiting for the part: it is killed as a stray. */
void run_disown(struct core *core, const struct live_job *job, struct part *part);
/* Ends an ENDING job's run now, killing what is left of it as strays. */
void run_abandon(struct core *core, struct live_job *job);

/* Puts an ended run among the earlier ones, and the job back in line. */
void run_requeue(struct core *core, struct live_job *job);
void run_finish(struct core *core, struct live_job *job);
/* For an unfinished job in any state. `by` may be NULL. */
void cancel_job(struct core *core, struct live_job *job, const struct identity *by);

/* An urgent job's claim, from the choice of its victims until it has started.
 *
 * A claim is charged in full to its nodes, pools and limits at once, while its victims still are
 * too. So no other job can take its room, and no second claim can count on the same. Once its
 * victims have yielded it starts with no further test. Any change to the settings that it was made
 * under drops it, and the next pass makes it anew from the same victims, who by then cost nothing.
 * So does a wait so long that the job would now run into a reservation.
 */
#pragma once

#include "core/state.h"

/* A claim_fn. Given an array, it is for the next task. */
void claim_make(void *context, struct live_job *job, struct claim *claim);
/* Called by job_file(): puts the claim on its nodes, or takes it off, by the job's state. */
void claim_file(struct core *core, struct live_job *job);
/* Takes it off its nodes, and forgets it. Follow with job_changed(). */
void claim_drop(struct core *core, struct live_job *job);

/* If it has a claim, it will not start on it, nor try a failed start there again. */
void claim_mark_stale(struct core *core, struct live_job *job);
/* Has waiting claims made anew: those on one node, or with NULL, all. */
void claims_reconsider(struct core *core, const struct live_node *node);
/* When a waiting claim is looked at even if nothing happens. */
int64_t claim_next_review(const struct claim *claim, int64_t now);
/* Before a pass: presses victims, and starts the jobs whose room is ready. */
void claims_advance(struct core *core);
/* Begins a round, in which `awaited` is set in every victim. */
void claims_mark_victims(struct core *core);

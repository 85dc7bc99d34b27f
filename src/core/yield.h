/* A run as it yields: being restrained and restored, and being given notice and evicted.
 *
 * Nothing remembers whom a restraint is owed to. After each pass, a run is restored if no claim
 * awaits it and it has its room again, and a notice is withdrawn if no claim awaits that. So
 * whatever becomes of the urgent job, and whenever the server dies, nothing stays frozen. */
#pragma once

#include "core/state.h"

/* How long a node may be away before what waits for it gives up, in seconds. */
enum { ABSENCE_PATIENCE = 30 };

/* Applies the method to a RUNNING job. `urgent` may be NULL. */
void yield_to(struct core *core, struct live_job *job, enum method method, struct live_job *urgent);
/* At someone's request. */
void yield_suspend(struct core *core, struct live_job *job, enum keeper keeper, const char *user);

/* Has a RUNNING job leave by the evicting methods of its own order, each with its notice, whatever
 * its standing. False if it has none at present; the wish stands until it is pardoned. */
bool yield_banish(struct core *core, struct live_job *job);
void yield_pardon(struct core *core, struct live_job *job);

/* What a part's agent says: while it runs, and when its script has ended. */
void yield_hear(struct core *core, struct live_job *job, struct part *part,
                const struct part_status *status);
void yield_hear_end(struct core *core, struct live_job *job, const struct part_status *status);

/* When a deadline of its next needs looking at; FOREVER if it has none. */
int64_t yield_next_deadline(const struct core *core, const struct job *job);
/* Before a pass: acts on those that have passed. */
void yields_expire(struct core *core);

/* For core/restore.c. */
void yield_restore(struct core *core, struct live_job *job);
void yield_spare(struct core *core, struct live_job *job);

/* What query_other_jobs = False hides, beyond the jobs themselves: other people's reservations, and
 * the traces that their jobs leave in one's own. */
#pragma once

#include "core/call.h"

/* Whether nothing is hidden from the caller. */
bool privacy_sees_all(const struct call *call);
/* A reservation is seen by its owner and by those who may use it; maintenance, by everyone. */
bool privacy_sees_reservation(const struct call *call, const struct live_reservation *live);
/* False for the queue of a hidden reservation. */
bool privacy_sees_queue(const struct call *call, const char *name);
/* Takes hidden jobs out of the history, the claim and the dependents of a job in the reply. */
void privacy_trim(struct call *call, struct job *view);

/* Which server leads a shared store. The database decides, by one row and its own clock.
 *
 *  - The lease is vacant once it has run out, or its holder's connection has closed.
 *  - Taking it raises the epoch. Every write first checks its epoch against the row, and holds a
 *    lock there that taking conflicts with. So no write of an earlier epoch commits afterwards, and
 *    what the taker then loads settles any commit whose outcome was unknown.
 *  - The taker ends the sessions that hold that lock, so a paused leader keeps no one waiting.
 *
 * Safety rests on the epoch alone. Clocks decide only how soon a standby takes over. */
#pragma once

#include "store/store.h"

struct lease_holder {
    char *host;
    char *address; /* where it listens; NULL if nowhere */
};

/* Sets `epoch` to the new one, or to 0 if the lease is not vacant. */
bool lease_take(struct store *store, const struct lease_holder *self, int64_t life_ms,
                int64_t *epoch, struct error *err);
/* Fails if another has taken it since. */
bool lease_renew(struct store *store, int64_t epoch, int64_t life_ms, struct error *err);
/* Leaves the empty `holder` so if the lease is vacant. */
bool lease_read(struct store *store, struct lease_holder *holder, struct error *err);
void lease_holder_free(struct lease_holder *holder);

/* What a mock node has in place of a shepherd. It runs nothing, and tells its ledger what a
 * shepherd would of a script that sleeps. */
#pragma once

#include <uv.h>

#include "agent/ledger.h"

struct actor;

struct actors {
    VEC_FIELDS(struct actor *);
};

/* These three may be ledger actions: the answer comes later, from the loop. */
struct actor *actor_start(uv_loop_t *loop, struct ledger *ledger, const struct order *launch);
void actor_steer(struct actor *actor, const struct steering *steering);
/* A step ends at once, as one that could not be launched. */
void actor_order_step(struct actor *actor, const struct step_order *step);

bool actor_plays(const struct actor *actor, const struct part_status *part);
void actor_dismiss(struct actor *actor);

/* Spare shepherds. Forking one and burying it costs a short job an eighth of its CPU time, so a
 * shepherd whose part left no trace in it offers to take the next. The agent keeps it only for a
 * moment, and hands it the launch over the channel of its last part. */
#pragma once

#include <uv.h>

#include "agent/spool.h"

/* What a shepherd is given to do, along with its part's listening socket. */
struct charge {
    struct record record;
    struct order order;
};

/* The agent's side. All zeros is none. */
struct spares {
    struct ints channels;
    uv_timer_t timer;
};

/* Takes `channel`. */
void spares_keep(struct spares *spares, uv_loop_t *loop, int channel);
/* False if none took it, and so nothing has run. */
bool spares_assign(struct spares *spares, const struct charge *charge, int listener);
void spares_dismiss(struct spares *spares);

/* Whether a shepherd's message is its offer, which follows its result. */
bool spare_is_offer(const struct part_status *message);
/* The shepherd's side: offers, and waits. Returns the listener and fills `charge`, or else -1. */
int spare_offer(int channel, struct charge *charge);

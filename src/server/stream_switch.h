/* Passes steps' stream frames between their clients and agents, outside the core's events and the
 * store. It keeps nothing: see model/stream.h. */
#pragma once

#include "link/link.h"
#include "server/engine.h"

/* The connection that the frame, which came on `from`, is for; 0 to drop it. False if it is
 * malformed. */
bool stream_switch_route(const struct engine *engine, int64_t from, const struct frame *frame,
                         int64_t *to, struct error *err);
/* Drops it if too much is already waiting there. */
void stream_switch_pass(struct link *to, const struct frame *frame);

/* Whether a connection that has made this request may be tied, so that its end is an event. */
bool stream_switch_may_tie(enum request_kind kind);

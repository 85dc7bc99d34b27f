/* Joining the two ends of a copy between hosts, and passing their messages on. See model/stage.h.
 * None of it is stored: after a restart, the near end calls again. */
#pragma once

#include "server/daemon.h"
#include "wire/frame.h"

void copies_open(struct daemon *daemon);
/* For a FRAME_COPY from a peer, which stays paused until something is sent to it. */
bool copies_take(struct daemon *daemon, int64_t peer, const struct identity *caller,
                 const struct frame *frame, struct error *err);
/* For any peer that has gone. */
void copies_hang_up(struct daemon *daemon, int64_t peer);
void copies_close(struct daemon *daemon);

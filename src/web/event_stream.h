/* The feed as server-sent events. Only one page of it is held at a time, so a reader that falls
 * behind costs nothing more, and is told if it has missed any. */
#pragma once

#include <sys/types.h>

#include "web/routes.h"

/* Each needs the turn. This asks for the first page, so that a refusal can be an HTTP status. */
bool event_stream_begin(struct exchange *exchange, struct error *err);
/* Waits until there is something to send, for a few seconds at most. -1 ends the stream. */
ssize_t event_stream_read(struct exchange *exchange, char *bytes, size_t room);

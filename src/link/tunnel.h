/* Carries many local connections over one link between hosts, as plain bytes: whatever works on a
 * server's own socket works through it. Each end joins a channel to a descriptor. A channel may
 * have only so much on its way, so a slow reader holds up its own writer and no one else's. When
 * the link is full, users take turns at it. */
#pragma once

#include "base/limits.h"
#include "base/tree.h"
#include "link/link.h"
#include "model/trust_passage.h"

struct tunnel {
    struct link *link;
    /* At the server's end: the descriptor for a new channel, or -1. NULL at the other. */
    int (*accept)(struct tunnel *tunnel, const struct identity *caller);
    struct tree channels;
    int64_t last_channel;
    struct fair_line senders; /* the channels that wait for room on the link */
};

void tunnel_init(struct tunnel *tunnel, struct link *link);
/* Closes every channel. */
void tunnel_end(struct tunnel *tunnel);

/* Takes over the descriptor, and turns it away if its user has too many. The caller is NULL for the
 * host's daemon itself. */
void tunnel_open(struct tunnel *tunnel, int fd, const struct identity *caller);
/* Asks for a sign of life. */
void tunnel_ping(struct tunnel *tunnel);
/* For a FRAME_PASSAGE. After a failure, close the link. */
bool tunnel_take(struct tunnel *tunnel, const struct frame *frame, struct error *err);

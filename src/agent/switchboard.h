/* Passes steps' stream frames between the server and this node's ushers, which connect to a socket
 * in a folder that only the agent's user can enter. It keeps nothing: see model/stream.h. */
#pragma once

#include "agent/site.h"
#include "base/tree.h"
#include "link/link.h"

#define SWITCHBOARD_FOLDER "streams"

struct switchboard {
    struct link *server; /* NULL while it is away */
    char *folder;
    struct listener *listener;
    uv_timer_t retry;  /* runs while ushers are held up by the server's link */
    struct tree lines; /* by address */
};

bool switchboard_open(struct switchboard *board, uv_loop_t *loop, const struct site *site,
                      struct error *err);
/* The loop must then close its handles, and run once more. */
void switchboard_close(struct switchboard *board);

/* After the HELLO, and with NULL when the link has closed. */
void switchboard_connect(struct switchboard *board, struct link *server);
/* A FRAME_STREAM from the server. */
void switchboard_deliver(struct switchboard *board, const struct frame *frame);

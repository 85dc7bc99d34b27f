/* The sockets of a joined host, whose callers are relayed to the server. */
#pragma once

#include "agent/site.h"
#include "link/door.h"
#include "link/uplink.h"

/* Within the node's folder. Only the agent's user can enter it, and it has a socket of its own. */
#define TRUST_FOLDER "trust"

struct relay {
    struct uplink *uplink;
    const struct site *site;
    struct names names;
    struct door commands;
    struct door own;
    uv_timer_t watch;
    bool has_claim;
    struct timespec socket_made;
};

bool relay_open(struct relay *relay, struct uplink *uplink, const struct site *site,
                struct error *err);
/* The loop must then run once more, before relay_free(). */
void relay_close(struct relay *relay);
void relay_free(struct relay *relay);

/* For the agent's children: a connection on which the server sees the node itself, wherever that
 * server is. As socket_connect(). */
int relay_connect_as_node(const struct site *site);

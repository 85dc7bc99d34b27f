/* What the files behind server/listen.h share. */
#pragma once

#include "link/door.h"
#include "link/uplink.h"
#include "server/peers.h"
#include "server/strangers.h"

struct network {
    struct daemon *daemon;
    struct door door;

    char *address; /* NULL if there is no port */
    struct listener *port;
    uv_timer_t watch;
    struct strangers strangers;
    bool keys_changed; /* some name has a new one since the last tick */
    int complaints;    /* logged since the last tick */

    struct keypair authority;
    char *pin;
    SSL_CTX *context; /* NULL until the authority is known */

    char *leader; /* whom a standby follows */
    struct uplink uplink;
};

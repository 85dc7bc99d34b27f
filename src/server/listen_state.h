/* What the files behind server/listen.h share. */
#pragma once

#include "link/door.h"
#include "link/uplink.h"
#include "server/peers.h"

struct network {
    struct daemon *daemon;
    struct door door;

    char *address; /* NULL if there is no port */
    uv_tcp_t port;
    uv_timer_t watch;
    struct ints strangers; /* the peers that are not admitted yet, oldest first */
    bool keys_changed;     /* some name has a new one since the last tick */
    int complaints;        /* logged since the last tick */

    struct keypair authority;
    char *pin;
    SSL_CTX *context; /* NULL until the authority is known */

    char *leader; /* whom a standby follows */
    struct uplink uplink;
};

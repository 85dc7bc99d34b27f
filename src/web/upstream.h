/* Asking the server, from many threads.
 *
 * Each HTTP connection has a thread, but the layers below are written for one. So a thread holds
 * the turn while it computes, and gives it up only while it waits. */
#pragma once

#include "model/request.h"

void turn_take(void);
void turn_give_up(void);

/* A descriptor from the server. To connect is to send it one end of a pair of sockets there. */
enum { UPSTREAM_HATCH = 3 };

/* Start with `fd` at -1. */
struct upstream {
    int fd;
    char *bearer; /* owned */
};

/* Call with the turn. It is tried once. Initialises `reply`, which the caller frees whatever the
 * result. */
bool upstream_call(struct upstream *upstream, const struct request *request, struct reply *reply);
void upstream_close(struct upstream *upstream);

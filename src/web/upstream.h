/* Asking the server, from many threads.
 *
 * Each HTTP connection has a thread, but the layers below are written for one. So a thread holds
 * the turn while it computes, and gives it up only while it waits. */
#pragma once

#include "model/request.h"

void turn_take(void);
void turn_give_up(void);

/* Finds the server's socket, while this process may still enter its folder. */
bool upstream_open(struct error *err);

/* Start with `fd` at -1. */
struct upstream {
    int fd;
    char *bearer; /* owned */
};

/* Call with the turn. It is tried once. Initialises `reply`, which the caller frees whatever the
 * result. */
bool upstream_call(struct upstream *upstream, const struct request *request, struct reply *reply);
void upstream_close(struct upstream *upstream);

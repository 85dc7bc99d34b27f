/* A shepherd's side of its job's door (model/login.h). It hears one caller at a time, and runs the
 * execjob_attach hooks before it takes a process in. */
#pragma once

#include "agent/adopt.h"

struct shepherd;

/* All zeros is a door that is not there. */
struct door {
    bool is_open;
    int listener;
    int caller;       /* -1: none */
    int64_t deadline; /* for its request, on the steady clock */
    bool asked;       /* it has made one, which awaits the hooks */
    struct adoptee adoptee;
    struct guests guests;
};

/* A job without a door still runs, and admits nobody. */
void door_open(struct shepherd *self);
/* Also kills all that came in by it. */
void door_close(struct shepherd *self);

/* -1 and NEVER if there is nothing to wait for. Call door_advance() after each wait. */
int door_fd(const struct door *door);
int64_t door_deadline(const struct door *door);
void door_advance(struct shepherd *self, bool is_readable);

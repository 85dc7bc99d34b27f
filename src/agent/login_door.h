/* A shepherd's side of its job's door (model/login.h). It hears one caller at a time, and runs the
 * execjob_attach hooks before it takes a process in. */
#pragma once

#include "agent/adopt.h"

struct shepherd;

/* All zeros is a door that is not there. */
struct login_door {
    bool is_open;
    int listener;
    int caller;       /* -1: none */
    int64_t deadline; /* for its request, on the steady clock */
    bool asked;       /* it has made one, which awaits the hooks */
    struct adoptee adoptee;
    struct guests guests;
};

/* A job without a door still runs, and admits nobody. */
void login_open(struct shepherd *self);
/* Also kills all that came in by it. */
void login_close(struct shepherd *self);

/* -1 and NEVER if there is nothing to wait for. Call login_advance() after each wait. */
int login_fd(const struct login_door *door);
int64_t login_deadline(const struct login_door *door);
void login_advance(struct shepherd *self, bool is_readable);

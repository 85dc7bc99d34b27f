/* The thread that keeps a shared store's lease (store/lease.h), or as a standby waits for it. It
 * has a connection of its own, so that neither a long write nor a long pass costs the lease. */
#pragma once

#include <uv.h>

#include "model/trust.h"
#include "store/lease.h"

/* What the thread last learnt. At most one of the three parts is set. */
struct lease_news {
    int64_t epoch; /* this server leads */

    struct lease_holder leader; /* another does */
    struct authority authority;

    struct error trouble; /* the database could not be asked */
};

struct lease_keeper {
    /* Set these first. */
    const char *location;
    struct lease_holder self;
    int64_t life_ms;
    void (*on_news)(struct lease_keeper *keeper, const struct lease_news *news); /* from the loop */
    bool must_exist; /* as in struct store_options; it is set once the store has been seen */

    uv_thread_t thread;
    uv_async_t wake;
    uv_mutex_t lock; /* over what follows */
    uv_cond_t stirred;
    struct lease_news *news; /* that the loop has not had yet */
    int64_t epoch;           /* that is held, or 0 */
    int64_t until_ms;        /* when it may run out */
    int64_t loop_seen_ms;
    bool resigning;
    atomic_bool stopping;
};

bool keeper_start(struct lease_keeper *keeper, uv_loop_t *loop, struct error *err);
/* Whether the lease of that epoch has not run out. The loop must ask often: the lease is given up
 * if it seems stuck. */
bool keeper_holds(struct lease_keeper *keeper, int64_t epoch);
/* Gives it up, if it is still held, and leaves others a moment to take it. */
void keeper_resign(struct lease_keeper *keeper, int64_t epoch);
void keeper_stop(struct lease_keeper *keeper);

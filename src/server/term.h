/* A term is the time for which this server leads: from loading the store until anything goes wrong
 * with the store or its lease. Memory may then be ahead of the store, so it is dropped, with every
 * connection. Commands retry with their keys and agents say HELLO again, just as after a crash.
 *
 * If an SQLite store cannot be written, or has just failed twice, the next term only answers
 * queries (core/store_trouble.h). It ends once a trial write has succeeded. When a shared store's
 * disk is full, such a term follows under the same lease. Any term that writes has a new epoch.
 *
 * Between terms a server with a shared store is a standby. daemon->engine is set only in a term. */
#pragma once

#include "server/accounting_log.h"
#include "server/daemon.h"
#include "server/lease.h"
#include "server/writer.h"

struct term {
    struct daemon *daemon;
    struct lease_keeper keeper; /* these four are for a shared store */
    int64_t offered;            /* the epoch of the lease that the keeper has taken */
    int refusals;               /* by a database that has never let this server in; else -1 */
    int64_t follow_at_ms;
    uv_timer_t retry;  /* these four are for a store that is full or failing */
    int64_t failed_ms; /* when a write last failed */
    int64_t rest_ms;   /* before the next trial; it grows while writes keep failing */
    bool is_short;     /* of room, as last logged */
    char *last_said;

    /* The writer has these while it is busy. */
    struct writer writer;
    struct accounting_log accounting;
    struct store *store;
    struct engine *engine; /* also while it loads, and until its last write has returned */
    struct batch *batch;   /* from the engine's asking until it has been told */
    int64_t epoch;
    int64_t now;
    struct error error;
    struct error fault; /* why this term cannot write, if it cannot */
    _Atomic int64_t spare;
    atomic_bool give_up;
};

/* With SQLite, returns once the first term has begun. A shared store is waited for in the loop. */
bool term_open(struct daemon *daemon, int64_t lease_ms, struct error *err);
/* Ends the term if its lease has run out. Call it at every turn, before anything is sent. */
void term_check(struct term *term);
void term_close(struct term *term);

/* What a daemon, its pool of workers and each worker agree on. See call.h. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the daemon's folder. Anyone can open a file in it whose name they know, and may read. */
#define POOL_FOLDER "hook-pool"
/* These are in that, and for the daemon's user alone. */
#define POOL_DOOR "door" /* holds the socket */
#define POOL_WORK "work" /* where hooks start */
#define POOL_DEBUG "debug"

enum { MOST_WORKERS = 128, POOL_LISTENER = 3 /* a descriptor */ };

/* What a worker is doing: one of these, or the time at which its hook started. */
enum { SEAT_EMPTY, SEAT_IDLE, SEAT_WARMING };

/* In memory that the pool shares with its workers. */
struct bench {
    _Atomic int64_t seats[MOST_WORKERS];
    atomic_bool wants_python; /* a new worker should start it before it takes a call */
};

/* Serves calls until `lifeline` closes and none waits, or until it is no longer fit to: then
 * it is false. */
bool worker_serve(struct bench *bench, size_t seat, const char *folder, int lifeline);

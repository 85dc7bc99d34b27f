/* The server's durable state, in SQLite or PostgreSQL. A store is one connection, which belongs to
 * one thread at a time. Every call may block, so none is made from a daemon's loop.
 *
 * A new kind of record needs only its row in `record_schemas`, and to be LAST_KNOWN_KIND in read.c:
 * it is kept under its `name`, or else its first attribute, and loaded before the jobs. */
#pragma once

#include <stdatomic.h>

#include "store/batch.h"

/* The subject of an error by which a shared store says that its disk is full. */
#define STORE_DISK_FULL "disk_full"

enum store_access {
    STORE_READ,
    STORE_WRITE,   /* makes the store if it is missing */
    STORE_ARCHIVE, /* the same, for a file that must stand alone once it is closed */
};

struct store_options {
    const char *location; /* a postgresql:// address, or the path of an SQLite file */
    enum store_access access;
    /* These three are for PostgreSQL. A write fails unless the lease is still of this epoch. */
    int64_t epoch;
    int64_t patience_ms;        /* with a database that has gone silent; 0: half a minute */
    const atomic_bool *give_up; /* another thread may set it, to make a call fail soon */
    /* For SQLite. While room is short, it is kept at the bytes that are unused within the file. */
    _Atomic int64_t *spare;
    bool must_exist; /* a shared store is then not made; a file has store/witness.h for that */
    const struct migrations *migrations; /* NULL for this Berth's own */
};

/* Whether several servers can use it, so that they need store/lease.h. */
bool store_is_shared(const char *location);
/* Whether it is well formed. No error from any call here quotes a password. */
bool store_check_location(const char *location, struct error *err);

/* Refuses a store of a newer version, but not an older. ERR_UNREACHABLE if only waiting could help.
 */
struct store *store_connect(const struct store_options *options, struct error *err);
struct store *store_open(const char *location, enum store_access access, struct error *err);
void store_close(struct store *store);
/* For people: it holds no password. */
const char *store_name(const struct store *store);

/* Writes the batch's changes, reads its wanted blobs, and answers its lookups.
 *
 * The changes are stored together or not at all, and are synced if it returns true. Otherwise
 * batch->error is set and which of the two happened is unknown: close the store, take the lease
 * again if it has one, and load it anew. A sync that failed cannot be trusted a second time. */
bool store_write(struct store *store, struct batch *batch);

/* Whether every unfinished job has its script and environment, as far as is quick to tell. */
bool store_check_blobs(struct store *store, struct error *err);
/* Gives the core every record but the finished jobs and steps. core_start() comes next. */
bool store_load(struct store *store, struct core *core, int64_t *last_job_id, struct error *err);
bool store_read_epoch(struct store *store, int64_t *epoch, struct error *err);
/* Appends every record of a kind that has names, to a vector of its structs. */
bool store_read_objects(struct store *store, enum record_kind kind, void *objects,
                        struct error *err);

/* Fills in its results. */
void store_look_up(struct store *store, struct lookup *lookup);
/* Appends the job, if it is in history. */
bool store_read_finished(struct store *store, int64_t id, struct jobs *jobs, struct error *err);
/* Appends, in order, the next few CHANGE_KEEP_LINES that have not been dropped, and advances
 * `after`. That starts as 0, and never goes back in a shared store. */
bool store_read_lines(struct store *store, int64_t *after, struct batch *kept, struct error *err);
/* The `after` that would give none. */
bool store_count_lines(struct store *store, int64_t *after, struct error *err);

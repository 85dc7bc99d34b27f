/* A small file beside an SQLite store, which says how far the store has come.
 *
 * SQLite takes a missing database for a new one, and a missing or damaged log for one that ends
 * early. Only something outside it can tell that committed work has gone. The witness is written
 * after each sync and is not synced itself, so it may be behind the store but is never ahead. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define WITNESS_SUFFIX "-witness"

struct witness {
    int fd; /* -1 unless it is open for writing */
    bool exists;
    int64_t commits; /* 0 while the store is being made; UNSET if the file is missing or garbled */
    int64_t size;    /* of the database's own file */
};

/* Read it before the store, which another process may be writing. */
bool witness_read(struct witness *witness, const char *database, struct error *err);
/* Makes it if it is missing. */
bool witness_open(struct witness *witness, const char *database, struct error *err);
/* False, with errno, on failure. */
bool witness_write(const struct witness *witness);
void witness_close(struct witness *witness);

/* Copying a whole store, from either kind to either. A backup is an SQLite store with its sets. */
#pragma once

#include "store/store.h"

struct store_summary {
    int64_t epoch;
    int64_t last_job_id;
    int64_t copied; /* when, if it is a backup; else 0 */
    int64_t jobs;
    int64_t finished_jobs;
    bool has_cluster;
};

bool store_summarise(struct store *store, struct store_summary *summary, struct error *err);

/* A new file for a backup of that store. */
struct store *store_open_archive(const struct store *of, const char *path, struct error *err);
/* Copies one moment of a store that may be in use, into such a file, which gets its version. */
bool store_back_up(struct store *from, struct store *to, int64_t now, struct error *err);

struct restore_plan {
    bool replace;  /* a cluster that is there already */
    bool pause;    /* turn scheduling off */
    int64_t epoch; /* these two are raised above what either store has had */
    int64_t last_job_id;
};

/* One transaction, between stores of one version. ERR_BUSY if a server leads the store, and
 * ERR_EXISTS if it holds a cluster. Sets of values are copied only into a shared store. */
bool store_restore(struct store *from, struct store *to, struct restore_plan *plan,
                   struct error *err);

/* The server's durable state, in SQLite. One connection belongs to one thread at a time; the server
 * has one for writing and one for reading. */
#pragma once

#include "store/batch.h"

enum store_access { STORE_READ, STORE_WRITE };

/* Opening to write makes the store if it is missing, and refuses one of a newer version. */
struct store *store_open(const char *path, enum store_access access, struct error *err);
void store_close(struct store *store);

/* Returns once the whole batch is synced, or none of it is stored and batch->error is set. After a
 * failure, close the store and open it again: a sync that failed cannot be trusted a second time.
 */
bool store_write(struct store *store, struct batch *batch);

/* Gives the core every record but the finished jobs, and starts it. */
bool store_load(struct store *store, struct core *core, struct error *err);

/* Appends the job, if it is in history. */
bool store_read_finished(struct store *store, int64_t id, struct jobs *jobs, struct error *err);
/* Fills the empty `page` with a bounded amount of work. */
bool store_read_history(struct store *store, const struct job_filter *filter, struct history *page,
                        struct error *err);
/* Appends the rows for one page. */
bool store_read_usage(struct store *store, const struct account_query *query,
                      struct usage_rows *rows, struct error *err);
/* Appends nothing if there is no such blob. */
bool store_read_blob(struct store *store, const char *hash, struct buf *bytes, struct error *err);
/* Appends each CHANGE_KEEP_LINES that has not been dropped, in order. */
bool store_read_lines(struct store *store, struct batch *kept, struct error *err);
/* Whether a stored job, finished or not, has this set of values. */
bool store_uses_values(struct store *store, const char *set, bool *used, struct error *err);

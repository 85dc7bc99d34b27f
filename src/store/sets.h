/* Sets of large values (values/set.h) in the store, as the bytes of their files. A shared store
 * holds every set, and so does a backup. Each long value is kept once, however many sets have it.
 */
#pragma once

#include "store/store.h"

/* Whether a stored job, finished or not, has this set. */
bool store_uses_set(struct store *store, const char *key, bool *used, struct error *err);
/* Each appends keys: of the sets that jobs have, and of those that are held here. */
bool store_list_used_sets(struct store *store, struct strings *keys, struct error *err);
bool store_list_sets(struct store *store, struct strings *keys, struct error *err);

/* Appends a long value's file. */
typedef bool value_source(void *context, const char *hash, struct buf *file, struct error *err);

/* One fenced transaction, which asks `source` only for the values that the store lacks. */
bool store_put_set(struct store *store, const char *key, const struct buf *index,
                   const struct strings *hashes, value_source *source, void *context,
                   struct error *err);
bool store_drop_set(struct store *store, const char *key, struct error *err);

/* Each appends a file, or nothing if there is no such. */
bool store_read_index(struct store *store, const char *key, struct buf *file, struct error *err);
bool store_read_value(struct store *store, const char *hash, struct buf *file, struct error *err);

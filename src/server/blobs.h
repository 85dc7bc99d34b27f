/* Names for scripts and contexts, and a memory of the small ones that were seen last.
 *
 * A small blob's name is the time that it was first seen, and then its hash. Jobs that each have
 * their own would otherwise write a page of each index apiece. One that has been forgotten is
 * stored again under a new name; a large one is named by its hash alone, and is stored once. */
#pragma once

#include "store/batch.h"

struct blobs;

struct blobs *blobs_new(void);
void blobs_free(struct blobs *blobs);

/* NULL if there are no bytes. */
char *blobs_name(struct blobs *blobs, const struct buf *bytes, int64_t now);
/* NULL if it must be read from the store. The bytes are lent until the next of these calls. */
const struct buf *blobs_find(const struct blobs *blobs, const char *name);
void blobs_remember(struct blobs *blobs, const char *name, const struct buf *bytes);

/* A folder of sets of values (values/set.h), in which each long value takes its room once.
 *
 *   sets/KEY/    a set. It appears whole, by a rename, and never changes.
 *   values/HASH  a hard link to the same file as in each set that has that value
 *   drafts/      sets being made
 *   trash/       sets being removed
 *
 * So the file system counts a value's users, and no crash can leave the count wrong. Threads and
 * processes may share a shelf. Every call but the first may block. */
#pragma once

#include "base/error.h"
#include "base/text.h"

char *shelf_set_path(const char *shelf, const char *key);

/* Makes what is missing, and puts old drafts in the trash. Others can enter a set only if they
 * know its key. Unless `epoch` is NULL, all that was kept under another one goes too. */
bool shelf_open(const char *shelf, const char *epoch, struct error *err);
/* Returns a descriptor that holds the lock until it is closed, or -1. Those who copy from the shelf
 * share the lock, and wait for it. Whoever removes sets needs it alone, and does not wait. */
int shelf_lock(const char *shelf, bool to_remove);
bool shelf_has(const char *shelf, const char *key);
/* Appends the keys of its sets. */
void shelf_list(const char *shelf, struct strings *keys);
/* Moves a set, or any other folder of the shelf, to the trash. It takes one rename. */
void shelf_discard(const char *shelf, const char *folder);
/* Empties the trash, and removes the values that only it had. */
void shelf_tidy(const char *shelf);

/* Set the first two; the rest starts as zeros. */
struct set_draft {
    const char *shelf;
    bool durable; /* whether the set must survive a power cut */
    char *folder;
};

/* Takes a value that the shelf already has. False if it must be written instead. */
bool draft_share(struct set_draft *draft, const char *hash);
bool draft_write(struct set_draft *draft, const char *file, const struct buf *packed,
                 struct error *err);
/* Lets later drafts share a value that was written. A durable draft does this as it is published.
 */
void draft_offer(struct set_draft *draft, const char *hash);
/* If the shelf has a set of that key, that one stays. */
bool draft_publish(struct set_draft *draft, const char *key, struct error *err);
/* Each ends a draft, published or not. The first takes one rename; the second frees the room. */
void draft_abandon(struct set_draft *draft);
void draft_drop(struct set_draft *draft);

/* Appends the names in a folder. */
void shelf_names(const char *folder, struct strings *names);

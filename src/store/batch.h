/* A set of changes to store together or not at all. It shares nothing with the core, so it can
 * be handed to the writing thread. Reads go with it, so that they fall between writes. */
#pragma once

#include "store/lookup.h"

enum change_kind {
    CHANGE_SAVE,
    CHANGE_DELETE,
    CHANGE_KEEP_BLOB,
    CHANGE_PRUNE,
    CHANGE_KEEP_LINES, /* of the accounting log: they go in the file `name`, at the offset `id` */
    CHANGE_DROP_LINES, /* all that were kept for files that sort before `name` */
};

struct change {
    enum change_kind kind;
    enum record_kind record;
    int64_t id; /* a job's or receipt's; for a prune, the time before which jobs go */
    char *name; /* any other object's; a blob's hash */
    struct buf body;

    /* The columns of a job. */
    bool finished;
    int64_t ended;
    int64_t uid;
    int64_t array_id;
    char *script_hash;
    char *context_hash;
    char *value_set;

    /* Those of a step, with `finished`; `id` is its job's. */
    int64_t run;
    int64_t step;
};

struct wanted_blob {
    char *hash;
    struct buf bytes;
};

struct batch {
    VEC_FIELDS(struct change);
    int64_t serial;       /* of its last save */
    struct ints kept;     /* the places of its blobs among the changes */
    int64_t history_size; /* if not 0, the oldest finished jobs beyond this many go */
    struct buf lines;     /* accounting records that are true once it is stored */

    struct {
        VEC_FIELDS(struct wanted_blob);
    } wanted; /* they may be among the changes */
    struct {
        VEC_FIELDS(struct lookup *);
    } lookups; /* lent; answered after them */

    /* The result of writing it. */
    struct error error;
    bool more_to_prune;
    int64_t micros; /* that it took */
};

/* Takes an EFFECT_SAVE, EFFECT_DELETE or EFFECT_PRUNE. */
void batch_add(struct batch *batch, const struct effect *effect);
/* A blob lasts as long as a stored job names it. A NULL hash adds nothing. */
void batch_keep_blob(struct batch *batch, const char *hash, const struct buf *bytes);
/* The blob's place in `wanted`. */
size_t batch_want_blob(struct batch *batch, const char *hash);
/* Whether there is nothing to write or to read. */
bool batch_is_empty(const struct batch *batch);
void batch_free(struct batch *batch);

/* The name that these bytes are stored under; NULL if there are none. */
char *blob_hash(const struct buf *bytes);

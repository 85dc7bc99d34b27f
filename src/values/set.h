/* A set of stored values, as the server and the nodes both keep it: a folder with an index, which
 * holds the short values, and a file for each long one, named by its hash. Each file is compressed
 * if that helps. Every call here may block, and is safe on any thread. */
#pragma once

#include "model/attr.h"

#define SET_INDEX "index"

struct value_entry {
    char *name;
    int64_t size;
    char *text; /* all of it; or with a hash, how it starts */
    char *hash;
};

/* Sorted by name. */
struct value_set {
    struct {
        VEC_FIELDS(struct value_entry);
    } entries;
};

extern const struct schema value_entry_schema;
extern const struct schema value_set_schema;

char *value_hash(const void *bytes, size_t size);
/* Whether value_hash() could have given it, and so whether it is safe in a path. */
bool value_hash_is_valid(const char *hash);

/* What a file holds for these bytes. */
void value_pack(const void *bytes, size_t size, struct buf *out);
bool value_unpack(const struct buf *packed, struct buf *out, struct error *err);

/* NULL if there is none. */
const struct value_entry *value_set_find(const struct value_set *set, const char *name);
/* Takes over what `entry` owns, in place of any of its name. */
void value_set_put(struct value_set *set, struct value_entry entry);
void value_set_remove(struct value_set *set, const char *name);

/* What its index holds. */
void value_set_pack(const struct value_set *set, struct buf *out);
/* Each fills an empty set, which the caller frees even after a failure. */
bool value_set_unpack(const struct buf *packed, struct value_set *set, struct error *err);
bool value_set_load(const char *folder, struct value_set *set, struct error *err);
/* The same for a node or a new leader, where the folder may still be on its way. */
bool value_set_await(const char *folder, struct value_set *set, struct error *err);
/* Fills the empty `text` with the whole value. */
bool value_read(const char *folder, const struct value_entry *entry, struct buf *text,
                struct error *err);

/* Appends the index or a long value, as its file holds it. */
bool value_file_load(const char *folder, const char *file, struct buf *packed, struct error *err);

/* The file that says why a folder has not come. */
char *value_set_fault_path(const char *folder);

/* Any described struct as MessagePack: a map from tags to values, without those that hold their
 * default. Unknown tags are skipped, so neighbouring versions can read each other. */
#pragma once

#include "model/attr.h"

/* Appends to `out`, leaving out attributes that have any of the flags in `omit`. */
void codec_encode(const struct schema *schema, const void *object, unsigned omit, struct buf *out);

/* Fills an initialised object, which the caller frees even after a failure. Types are checked, but
 * ranges are not: see object_check(). */
bool codec_decode(const struct schema *schema, void *object, const void *bytes, size_t size,
                  struct error *err);
/* The same, and says about how much memory the object takes. */
bool codec_decode_weighed(const struct schema *schema, void *object, const void *bytes, size_t size,
                          size_t *weight, struct error *err);

/* One attribute of an encoded object, which it points into. */
struct codec_field {
    unsigned tag;
    const char *bytes; /* the tag and the value */
    size_t size;
    int64_t number;   /* 0 unless it is one */
    const char *text; /* NULL unless it is one; it has no NUL at its end */
    size_t length;
};

/* Allocates nothing. False if the bytes are not an object, or have too many attributes. */
bool codec_split(const void *bytes, size_t size, struct codec_field fields[SCHEMA_LIMIT],
                 size_t *count);
/* The first of some fields' bytes. If there is none, its tag is 0. */
bool codec_read_field(const void *bytes, size_t size, struct codec_field *field);
/* As codec_decode(), from any fields' bytes laid end to end. */
bool codec_decode_fields(const struct schema *schema, void *object, const void *bytes, size_t size);
/* Reads a field that is a list of objects through one initialised `object`, which is freed after
 * each visit. */
bool codec_decode_each(const struct schema *schema, void *object, const struct codec_field *list,
                       void (*visit)(void *state, void *object), void *state);

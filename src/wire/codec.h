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

/* A text kept as its difference from another: how much of that one's start and end it shares, and
 * what lies between. Paths, command lines and names of one sweep mostly differ in a few letters. */
#pragma once

#include "base/buf.h"
#include "model/codec.h"

/* Appends the splice. `text` must be a text with no NUL in it; `model` need not be a text. */
void splice_make(const struct codec_field *model, const struct codec_field *text, struct buf *out);
size_t splice_size(const char *splice);
/* The text again, which the caller frees. */
char *splice_apply(const struct codec_field *model, const char *splice);

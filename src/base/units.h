/* Numbers, sizes and durations as text. Sizes are in bytes and durations in seconds. A parser
 * takes the whole string or fails, and never overflows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* Reads the digits at *text and moves it past them. */
bool number_scan(const char **text, int64_t *number);
/* Takes a sign. */
bool number_parse(const char *text, int64_t *number);
/* true, t, yes, y, on, 1 and their opposites, in any case. */
bool boolean_parse(const char *text, bool *value);

/* A whole number, then k, m, g, t or p, then b, each optional and in any case. A bare number
 * counts in `bare_unit` bytes. */
bool size_parse(const char *text, int64_t bare_unit, int64_t *bytes);
/* In the largest unit that is exact: 8gb, 1536mb. Zero is 0kb. */
void size_format(int64_t bytes, struct buf *out);

/* [[[days:]hours:]minutes:]seconds. A fraction of a second is rounded. */
bool duration_parse(const char *text, int64_t *seconds);
/* HH:MM:SS, with as many hours as it takes. */
void duration_format(int64_t seconds, struct buf *out);

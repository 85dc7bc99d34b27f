/* Sets of whole numbers written like 1,3,8-20:4: array indices and CPU lists. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

/* Fills the empty `numbers`, sorted and without repeats. ERR_TOO_LARGE past `limit` numbers. */
bool ranges_parse(const char *text, size_t limit, struct ints *numbers, struct error *err);
/* Sorts, and drops repeats. */
void ranges_normalise(struct ints *numbers);
/* Runs of neighbours become FIRST-LAST. */
void ranges_format(const struct ints *numbers, struct buf *out);

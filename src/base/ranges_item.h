/* One item of a list of ranges, read without counting it out: FIRST[-LAST[:STEP]]. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct range {
    int64_t first, last, step;
};

/* Moves `*text` past it. */
bool ranges_item_scan(const char **text, struct range *range);
/* One less than the count of its numbers, which might not fit. */
int64_t ranges_item_steps(const struct range *range);

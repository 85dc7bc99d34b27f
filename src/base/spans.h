/* A set of whole numbers as sorted runs, each with a step: array indices, and a node's CPUs. Its
 * size follows the number of runs, so a million tasks or a whole machine's cores take one. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/vec.h"

struct span {
    int64_t first;
    int64_t last;
    int64_t step;
};

/* Each run lies wholly before the next. */
struct spans {
    VEC_FIELDS(struct span);
};

int64_t spans_size(const struct spans *set);
bool spans_contain(const struct spans *set, int64_t number);

/* Each does nothing if the set is already so. */
void spans_add(struct spans *set, int64_t number);
void spans_remove(struct spans *set, int64_t number);
/* For sets whose steps are all 1: adds first..last, none of which may be in it. */
void spans_add_run(struct spans *set, int64_t first, int64_t last);
/* For those too: moves up to `count` of the lowest numbers to the end of `taken`. */
void spans_take(struct spans *set, int64_t count, struct spans *taken);

/* These four are for such sets too. The first returns how many numbers it removed. */
int64_t spans_subtract(struct spans *set, const struct spans *other);
void spans_unite(struct spans *set, const struct spans *other);
bool spans_overlap(const struct spans *set, const struct spans *other);
bool spans_within(const struct spans *set, const struct spans *other);

/* Replaces the set by numbers that are sorted and do not repeat. */
void spans_set(struct spans *set, const struct ints *numbers);
void spans_expand(const struct spans *set, struct ints *numbers);
/* As base/ranges.h reads them: 1-4,10-20:5. */
void spans_format(const struct spans *set, struct buf *out);

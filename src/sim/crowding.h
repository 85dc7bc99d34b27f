/* Which cores a simulated run has, and how many runs are on the busiest of them. */
#pragma once

#include "base/spans.h"

struct patch {
    int64_t node;
    struct spans slots; /* all of step 1 */
};

struct footprint {
    VEC_FIELDS(struct patch);
};

struct footprints {
    VEC_FIELDS(const struct footprint *);
};

void footprint_add(struct footprint *footprint, int64_t node, const struct spans *slots);
void footprint_free(struct footprint *footprint);

bool footprints_meet(const struct footprint *a, const struct footprint *b);
/* Itself too. Each of `others` must meet it. */
int64_t footprint_crowding(const struct footprint *own, const struct footprints *others);

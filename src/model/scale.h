/* How large and how long a job is, apart from all else that it asks for. Of two jobs that differ
 * only in scale, the one that is nowhere larger fits wherever and whenever the other does. */
#pragma once

#include "model/job.h"

/* The first three are factors, and are 1 for a demand that does not simply grow with them. */
struct scale {
    uint32_t width; /* in nodes, or in chunks if the nodes are left open */
    uint32_t cpus;
    uint32_t mem;
    uint32_t seconds; /* its walltime */
};

/* Divides the demand by its scale, and returns that. */
struct scale scale_take(struct demand *demand, int64_t walltime);
/* Undoes that. */
void scale_apply(const struct scale *scale, struct job *job);

static inline bool scale_is_within(const struct scale *a, const struct scale *b)
{
    return a->width <= b->width && a->cpus <= b->cpus && a->mem <= b->mem &&
           a->seconds <= b->seconds;
}

static inline bool scale_equal(const struct scale *a, const struct scale *b)
{
    return scale_is_within(a, b) && scale_is_within(b, a);
}

/* Scales of which none is within another. */
struct scales {
    VEC_FIELDS(struct scale);
};

/* Whether one of them is within it. */
bool scales_cover(const struct scales *scales, const struct scale *scale);
/* Unless they cover it. It takes the place of those that it is within. */
void scales_add(struct scales *scales, const struct scale *scale);
void scales_remove(struct scales *scales, const struct scale *scale);

/* Seeded random numbers for tests: the same seed gives the same numbers on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From 0 to bound - 1. */
static inline int64_t random_below(uint64_t *state, int64_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*state ^ *state >> 32) * 0xd6e8feb86659fd93U;
    return bound > 0 ? (int64_t)((mixed >> 33) % (uint64_t)bound) : 0;
}

static inline bool random_one_in(uint64_t *state, int64_t odds)
{
    return random_below(state, odds) == 0;
}

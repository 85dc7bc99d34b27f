/* A line in which holders take turns, however many places each has. One who has none waits behind
 * at most one place of each other holder. All zeros is an empty line, or a place in none. */
#pragma once

#include "base/tree.h"

struct fair_line {
    struct tree places;
    int64_t round;
};

struct fair_place {
    struct tree_link link;
    struct fair_line *line;
    int64_t round;
    size_t *held;
};

/* `held` is the holder's count of its places, which this keeps; NULL for one who always counts as
 * new. Does nothing if the place is in a line. */
void fair_join(struct fair_line *line, struct fair_place *place, size_t *held);
/* Does nothing if it is in none. */
void fair_leave(struct fair_place *place);
/* NULL if the line is empty. */
struct fair_place *fair_take(struct fair_line *line);

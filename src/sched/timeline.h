/* A calendar's uses in order of their ends. They are in sorted blocks and not in a tree, so that a
 * sweep can fetch those ahead of it from memory while it works. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct moment {
    int64_t end;
    struct use *use;
};

struct moments {
    VEC_FIELDS(struct moment);
    struct moment last; /* a copy, which a search finds sooner */
};

struct timeline {
    VEC_FIELDS(struct moments); /* none is empty */
};

/* A place on it, which lasts until it changes. The first is all zeros. */
struct mark {
    size_t block;
    size_t index;
};

void timeline_add(struct timeline *timeline, struct moment moment);
void timeline_remove(struct timeline *timeline, struct moment moment);

/* NULL past the last. */
static inline const struct moment *timeline_at(const struct timeline *timeline, struct mark mark)
{
    return mark.block < timeline->count ? &timeline->items[mark.block].items[mark.index] : NULL;
}

/* Returns the moment that it has stepped over; NULL past the last. */
static inline const struct moment *timeline_step(const struct timeline *timeline, struct mark *mark)
{
    const struct moment *moment = timeline_at(timeline, *mark);
    if (moment && ++mark->index == timeline->items[mark->block].count)
        *mark = (struct mark){mark->block + 1};
    return moment;
}

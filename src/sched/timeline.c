#include "sched/timeline.h"

#include <string.h>

enum { BLOCK = 128 };

/* The order of those that end together has no effect, so addresses will do. */
static bool is_before(struct moment a, struct moment b)
{
    return a.end != b.end ? a.end < b.end : (uintptr_t)a.use < (uintptr_t)b.use;
}

/* Where it is, or would go. There must be a block. */
static struct mark locate(const struct timeline *timeline, struct moment moment)
{
    struct mark mark = {0};
    for (size_t high = timeline->count - 1; mark.block < high;) {
        size_t middle = mark.block + (high - mark.block) / 2;
        if (is_before(timeline->items[middle].last, moment))
            mark.block = middle + 1;
        else
            high = middle;
    }
    const struct moments *block = &timeline->items[mark.block];
    for (size_t high = block->count; mark.index < high;) {
        size_t middle = mark.index + (high - mark.index) / 2;
        if (is_before(block->items[middle], moment))
            mark.index = middle + 1;
        else
            high = middle;
    }
    return mark;
}

static void split(struct timeline *timeline, size_t at)
{
    struct moments *second = VEC_INSERT(timeline, at + 1);
    struct moments *first = second - 1;
    VEC_RESERVE(second, BLOCK);
    first->count = second->count = BLOCK / 2;
    memcpy(second->items, first->items + first->count, second->count * sizeof(struct moment));
    second->last = first->last;
    first->last = first->items[first->count - 1];
}

void timeline_add(struct timeline *timeline, struct moment moment)
{
    if (timeline->count == 0)
        VEC_ADD(timeline);
    struct mark mark = locate(timeline, moment);
    struct moments *block = &timeline->items[mark.block];
    *VEC_INSERT(block, mark.index) = moment;
    block->last = block->items[block->count - 1];
    if (block->count == BLOCK)
        split(timeline, mark.block);
}

void timeline_remove(struct timeline *timeline, struct moment moment)
{
    struct mark mark = locate(timeline, moment);
    struct moments *block = &timeline->items[mark.block];
    VEC_REMOVE(block, mark.index);
    if (block->count) {
        block->last = block->items[block->count - 1];
        return;
    }
    VEC_FREE(block);
    VEC_REMOVE(timeline, mark.block);
}

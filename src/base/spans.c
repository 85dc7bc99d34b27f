#include "base/spans.h"

#include <inttypes.h>

static int64_t size_of(const struct span *span)
{
    return (span->last - span->first) / span->step + 1;
}

int64_t spans_size(const struct spans *set)
{
    int64_t size = 0;
    VEC_EACH (span, set)
        size += size_of(span);
    return size;
}

/* The first run that does not end before `number`. */
static size_t locate(const struct spans *set, int64_t number)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool spans_contain(const struct spans *set, int64_t number)
{
    size_t at = locate(set, number);
    return at < set->count && set->items[at].first <= number &&
           (number - set->items[at].first) % set->items[at].step == 0;
}

static void insert(struct spans *set, size_t at, int64_t first, int64_t last, int64_t step)
{
    *VEC_INSERT(set, at) = (struct span){first, last, first == last ? 1 : step};
}

/* Splits the run that lies across `number`, leaving the number out. Returns where it would go. */
static size_t cut_at(struct spans *set, int64_t number)
{
    size_t at = locate(set, number);
    if (at == set->count || set->items[at].first > number)
        return at;
    struct span old = set->items[at];
    int64_t below = number - (number - old.first) % old.step;
    int64_t above = below + old.step;
    VEC_REMOVE(set, at);
    if (above <= old.last)
        insert(set, at, above, old.last, old.step);
    if (number == old.first)
        return at;
    insert(set, at, old.first, below == number ? below - old.step : below, old.step);
    return at + 1;
}

void spans_remove(struct spans *set, int64_t number)
{
    if (spans_contain(set, number))
        cut_at(set, number);
}

/* Joins the run at `at` to the one after it, if they are neighbours with a step of 1. */
static void join(struct spans *set, size_t at)
{
    if (at + 1 >= set->count)
        return;
    struct span *span = &set->items[at];
    if (span[0].step == 1 && span[1].step == 1 && span[0].last + 1 == span[1].first) {
        span[0].last = span[1].last;
        VEC_REMOVE(set, at + 1);
    }
}

void spans_add_run(struct spans *set, int64_t first, int64_t last)
{
    size_t at = cut_at(set, first);
    insert(set, at, first, last, 1);
    join(set, at);
    if (at > 0)
        join(set, at - 1);
}

void spans_add(struct spans *set, int64_t number)
{
    if (!spans_contain(set, number))
        spans_add_run(set, number, number);
}

void spans_take(struct spans *set, int64_t count, struct spans *taken)
{
    while (count > 0 && set->count) {
        struct span *lowest = set->items;
        int64_t some = MIN_OF(count, size_of(lowest));
        insert(taken, taken->count, lowest->first, lowest->first + some - 1, 1);
        lowest->first += some;
        count -= some;
        if (lowest->first > lowest->last)
            VEC_REMOVE(set, 0);
    }
}

static int64_t remove_run(struct spans *set, int64_t first, int64_t last)
{
    int64_t removed = 0;
    for (size_t at = locate(set, first); at < set->count && set->items[at].first <= last;) {
        struct span old = set->items[at];
        removed += MIN_OF(old.last, last) - MAX_OF(old.first, first) + 1;
        if (old.last > last)
            set->items[at].first = last + 1;
        else
            VEC_REMOVE(set, at);
        if (old.first < first)
            insert(set, at++, old.first, first - 1, 1);
    }
    return removed;
}

int64_t spans_subtract(struct spans *set, const struct spans *other)
{
    int64_t removed = 0;
    VEC_EACH (span, other)
        removed += remove_run(set, span->first, span->last);
    return removed;
}

void spans_unite(struct spans *set, const struct spans *other)
{
    spans_subtract(set, other);
    VEC_EACH (span, other)
        spans_add_run(set, span->first, span->last);
}

bool spans_overlap(const struct spans *set, const struct spans *other)
{
    VEC_EACH (span, other) {
        size_t at = locate(set, span->first);
        if (at < set->count && set->items[at].first <= span->last)
            return true;
    }
    return false;
}

bool spans_within(const struct spans *set, const struct spans *other)
{
    VEC_EACH (span, set) {
        size_t at = locate(other, span->last);
        if (at == other->count || other->items[at].first > span->first)
            return false;
    }
    return true;
}

/* A step above 1 is used only for three numbers or more, as people write them. */
void spans_set(struct spans *set, const struct ints *numbers)
{
    const int64_t *n = numbers->items;
    VEC_FREE(set);
    for (size_t first = 0; first < numbers->count;) {
        size_t last = first;
        int64_t step = first + 1 < numbers->count ? n[first + 1] - n[first] : 1;
        while (last + 1 < numbers->count && n[last + 1] - n[last] == step)
            last++;
        if (step > 1 && last - first < 2)
            last = first;
        insert(set, set->count, n[first], n[last], step);
        first = last + 1;
    }
}

void spans_expand(const struct spans *set, struct ints *numbers)
{
    VEC_EACH (span, set)
        for (int64_t i = 0; i < size_of(span); i++)
            *VEC_ADD(numbers) = span->first + i * span->step;
}

void spans_format(const struct spans *set, struct buf *out)
{
    VEC_EACH (span, set) {
        buf_printf(out, "%s%" PRId64, span == set->items ? "" : ",", span->first);
        if (span->last > span->first)
            buf_printf(out, "-%" PRId64, span->last);
        if (span->step > 1)
            buf_printf(out, ":%" PRId64, span->step);
    }
}

#include "base/ranges.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/ranges_item.h"
#include "base/tree.h"

bool ranges_parse(const char *text, size_t limit, struct ints *numbers, struct error *err)
{
    const char *c = text;
    do {
        struct range range;
        if (!ranges_item_scan(&c, &range) || (*c && *c != ','))
            return FAIL(err, ERR_BAD_VALUE, "'%.80s' is not a list of ranges such as 1,4-20:2",
                        text);
        int64_t steps = ranges_item_steps(&range);
        if ((uint64_t)steps >= limit - numbers->count)
            return FAIL(err, ERR_TOO_LARGE, "'%.80s' has more than %zu numbers", text, limit);
        for (int64_t i = 0; i <= steps; i++)
            *VEC_ADD(numbers) = range.first + i * range.step;
    } while (*c++ == ',');
    ranges_normalise(numbers);
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    return compare_ints(*(const int64_t *)a, *(const int64_t *)b);
}

void ranges_normalise(struct ints *numbers)
{
    size_t rising = 1;
    while (rising < numbers->count && numbers->items[rising - 1] < numbers->items[rising])
        rising++;
    if (rising >= numbers->count)
        return;
    qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_numbers);
    size_t kept = 1;
    for (size_t i = 1; i < numbers->count; i++)
        if (numbers->items[i] != numbers->items[kept - 1])
            numbers->items[kept++] = numbers->items[i];
    numbers->count = kept;
}

void ranges_format(const struct ints *numbers, struct buf *out)
{
    for (size_t first = 0; first < numbers->count;) {
        size_t last = first;
        while (last + 1 < numbers->count && numbers->items[last + 1] - 1 == numbers->items[last])
            last++;
        buf_printf(out, "%s%" PRId64, first ? "," : "", numbers->items[first]);
        if (last > first)
            buf_printf(out, "-%" PRId64, numbers->items[last]);
        first = last + 1;
    }
}

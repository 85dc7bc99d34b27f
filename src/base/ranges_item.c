#include "base/ranges_item.h"

#include "base/units.h"

static bool skip(const char **text, char c)
{
    bool found = **text == c;
    *text += found;
    return found;
}

bool ranges_item_scan(const char **text, struct range *range)
{
    if (!number_scan(text, &range->first))
        return false;
    range->last = range->first;
    range->step = 1;
    if (!skip(text, '-'))
        return true;
    if (!number_scan(text, &range->last) || range->last < range->first)
        return false;
    return !skip(text, ':') || (number_scan(text, &range->step) && range->step > 0);
}

int64_t ranges_item_steps(const struct range *range)
{
    return (range->last - range->first) / range->step;
}

#include "cli/berth/option_values.h"

#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"

static bool parse_with_unit(const char *text, int64_t *seconds)
{
    static const struct {
        const char *suffix;
        int64_t seconds;
    } units[] = {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    int64_t count;
    if (!number_scan(&text, &count) || count > MOST_SECONDS)
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        *seconds = count * units[i].seconds;
        if (text_equal(text, units[i].suffix))
            return true;
    }
    return false;
}

bool option_set_span(void *seconds, const char *value, struct error *err)
{
    int64_t *span = seconds;
    return ((duration_parse(value, span) || parse_with_unit(value, span)) && *span > 0 &&
            *span <= MOST_SECONDS) ||
           FAIL(err, ERR_USAGE, "'%.80s' is not a length of time, such as 30m, 7d or 1:00:00",
                value);
}

bool option_set_count(void *count, const char *value, struct error *err)
{
    return (number_parse(value, count) && *(int64_t *)count > 0) ||
           FAIL(err, ERR_USAGE, "'%.80s' is not a number of 1 or more", value);
}

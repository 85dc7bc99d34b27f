#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

static const char size_prefixes[] = "kmgtp";

static bool multiply_add(int64_t *number, int64_t factor, int64_t term)
{
    return !__builtin_mul_overflow(*number, factor, number) &&
           !__builtin_add_overflow(*number, term, number);
}

bool number_scan(const char **text, int64_t *number)
{
    const char *c = *text;
    int64_t value = 0;
    if (!isdigit((unsigned char)*c))
        return false;
    for (; isdigit((unsigned char)*c); c++)
        if (!multiply_add(&value, 10, *c - '0'))
            return false;
    *text = c;
    *number = value;
    return true;
}

bool number_parse(const char *text, int64_t *number)
{
    bool negative = *text == '-';
    int64_t value;
    text += negative || *text == '+';
    if (!number_scan(&text, &value) || *text)
        return false;
    *number = negative ? -value : value;
    return true;
}

bool boolean_parse(const char *text, bool *value)
{
    static const char *const words[][2] = {
        {"false", "true"}, {"f", "t"}, {"no", "yes"}, {"n", "y"}, {"off", "on"}, {"0", "1"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i / 2][i % 2]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

bool size_parse(const char *text, int64_t bare_unit, int64_t *bytes)
{
    int64_t value;
    if (!number_scan(&text, &value))
        return false;
    int64_t unit = *text ? 1 : bare_unit;
    const char *prefix = *text ? strchr(size_prefixes, tolower((unsigned char)*text)) : NULL;
    if (prefix) {
        unit = KIB << 10 * (prefix - size_prefixes);
        text++;
    }
    text += *text == 'b' || *text == 'B';
    if (*text || !multiply_add(&value, unit, 0))
        return false;
    *bytes = value;
    return true;
}

void size_format(int64_t bytes, struct buf *out)
{
    if (bytes % KIB != 0) {
        buf_printf(out, "%" PRId64 "b", bytes);
        return;
    }
    const char *prefix = size_prefixes;
    for (bytes /= KIB; bytes && bytes % KIB == 0 && prefix[1]; bytes /= KIB)
        prefix++;
    buf_printf(out, "%" PRId64 "%cb", bytes, *prefix);
}

bool duration_parse(const char *text, int64_t *seconds)
{
    static const int64_t unit_of_field_from_end[] = {1, 60, 3600, 86400};
    int64_t fields[COUNT_OF(unit_of_field_from_end)];
    size_t count = 0;
    for (bool more = true; more; text += more) {
        if (count == COUNT_OF(fields) || !number_scan(&text, &fields[count++]))
            return false;
        more = *text == ':';
    }
    int64_t total = 0;
    if (*text == '.' && isdigit((unsigned char)text[1])) {
        total = text[1] >= '5';
        text += 1 + strspn(text + 1, "0123456789");
    }
    for (size_t i = 0; i < count; i++) {
        if (!multiply_add(&fields[i], unit_of_field_from_end[count - 1 - i], total))
            return false;
        total = fields[i];
    }
    if (*text)
        return false;
    *seconds = total;
    return true;
}

void duration_format(int64_t seconds, struct buf *out)
{
    buf_printf(out, "%02" PRId64 ":%02" PRId64 ":%02" PRId64, seconds / 3600, seconds / 60 % 60,
               seconds % 60);
}

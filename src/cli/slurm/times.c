#include "cli/slurm/times.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/text.h"
#include "base/units.h"
#include "model/resource.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY, DATE_SIZE = 256 };

bool span_parse(const char *text, int64_t *seconds)
{
    static const int64_t units[] = {HOUR, MINUTE, 1};
    int64_t fields[COUNT_OF(units)];
    int64_t days = 0;
    size_t count = 0;
    *seconds = 0;
    bool has_days = strchr(text, '-');
    if (has_days && (!number_scan(&text, &days) || days > MOST_SECONDS || *text++ != '-'))
        return false;
    for (bool more = true; more; text += more) {
        if (count == COUNT_OF(units) || !number_scan(&text, &fields[count]) ||
            fields[count++] > MOST_SECONDS)
            return false;
        more = *text == ':';
    }
    size_t first_unit = has_days || count == COUNT_OF(units) ? 0 : 1;
    int64_t total = days * DAY;
    for (size_t i = 0; i < count; i++)
        total += fields[i] * units[first_unit + i];
    *seconds = total;
    return !*text && total <= MOST_SECONDS;
}

bool time_limit_parse(const char *text, int64_t *seconds)
{
    *seconds = 0;
    if (text_equal(text, "-1") || !strcasecmp(text, "infinite") || !strcasecmp(text, "unlimited"))
        return true;
    bool ok = span_parse(text, seconds);
    *seconds = (*seconds + MINUTE - 1) / MINUTE * MINUTE;
    return ok && *seconds <= MOST_SECONDS;
}

void span_format(int64_t seconds, struct buf *out)
{
    if (seconds >= DAY)
        buf_printf(out, "%" PRId64 "-", seconds / DAY);
    duration_format(seconds % DAY, out);
}

void span_format_short(int64_t seconds, struct buf *out)
{
    int rest = (int)(seconds % DAY);
    if (seconds >= DAY)
        span_format(seconds, out);
    else if (rest == 0) /* as for every job that waits */
        buf_add_text(out, "0:00");
    else if (rest >= HOUR)
        buf_printf(out, "%d:%02d:%02d", rest / HOUR, rest % HOUR / MINUTE, rest % MINUTE);
    else
        buf_printf(out, "%d:%02d", rest / MINUTE, rest % MINUTE);
}

static struct tm local_time(int64_t when)
{
    time_t moment = when;
    struct tm parts = {0};
    localtime_r(&moment, &parts);
    return parts;
}

/* What follows "now": nothing, or +2hours. */
static bool parse_offset(const char *text, int64_t *offset)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {
        {"seconds", 1}, {"minutes", MINUTE}, {"hours", HOUR}, {"days", DAY}, {"weeks", WEEK},
    };
    *offset = 0;
    if (!*text)
        return true;
    char sign = *text++;
    if (!strchr("+-", sign) || !number_scan(&text, offset) || *offset > MOST_SECONDS)
        return false;
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strncasecmp(text, units[i].name, strlen(text)) == 0) {
            *offset *= sign == '-' ? -units[i].seconds : units[i].seconds;
            return true;
        }
    }
    return false;
}

static bool parse_clock(const char *text, struct tm *parts)
{
    static const char *const names[][2] = {
        {"midnight", "0:00"}, {"elevenses", "11:00"}, {"noon", "12:00"},
        {"fika", "15:00"},    {"teatime", "16:00"},
    };
    static const char *const forms[] = {"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%I %p"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(text, names[i][0]) == 0)
            text = names[i][1];
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm tried = *parts;
        const char *rest = strptime(text, forms[i], &tried);
        if (rest && !*rest) {
            *parts = tried;
            return true;
        }
    }
    return false;
}

/* What follows a date: nothing, or a time of day. */
static bool parse_after_day(const char *rest, struct tm *parts)
{
    return rest && (!*rest || (strchr("T- ", *rest) && parse_clock(rest + 1, parts)));
}

static bool is_real_day(struct tm parts)
{
    int day = parts.tm_mday;
    return timegm(&parts) != -1 && parts.tm_mday == day;
}

static bool parse_day(const char *text, struct tm *parts)
{
    static const char *const words[] = {"today", "tomorrow"};
    static const char *const forms[] = {
        "%Y-%m-%d", "%m/%d/%y", "%m/%d/%Y", "%m/%d", "%m.%d.%y", "%m.%d", "%m%d%y", "%m%d",
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strncasecmp(text, words[i], strlen(words[i])) == 0) {
            parts->tm_mday += (int)i;
            return parse_after_day(text + strlen(words[i]), parts);
        }
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm tried = *parts;
        if (parse_after_day(strptime(text, forms[i], &tried), &tried)) {
            *parts = tried;
            return is_real_day(tried);
        }
    }
    return false;
}

static int64_t moment_of(struct tm parts)
{
    parts.tm_isdst = -1;
    return MAX_OF(mktime(&parts), 0);
}

int64_t date_day_start(int64_t when)
{
    struct tm parts = local_time(when);
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    return moment_of(parts);
}

bool date_parse(const char *text, enum date_lean lean, int64_t *when)
{
    int64_t now = time(NULL);
    if (strncasecmp(text, "now", 3) == 0) {
        int64_t offset;
        bool ok = parse_offset(text + 3, &offset);
        *when = MAX_OF(now + offset, 0);
        return ok;
    }
    struct tm parts = local_time(now);
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    if (parse_clock(text, &parts))
        parts.tm_mday += lean == DATE_NEXT && moment_of(parts) < now;
    else if (!parse_day(text, &parts))
        return false;
    *when = moment_of(parts);
    return true;
}

static int64_t day_number(struct tm parts)
{
    return timegm(&parts) / DAY;
}

static const char *relative_form(const struct tm *parts)
{
    static const char *const near[] = {"Ystday %H:%M", "%H:%M:%S", "Tomorr %H:%M"};
    int64_t days = day_number(*parts) - day_number(local_time(time(NULL)));
    if (days >= -1 && days <= 1)
        return near[days + 1];
    if (days < -365 || days > 365)
        return "%-d %b %Y";
    return days < 0 || days > 6 ? "%-d %b %H:%M" : "%a %H:%M";
}

void date_format(int64_t when, struct buf *out)
{
    struct tm parts = local_time(when);
    const char *form = getenv("SLURM_TIME_FORMAT");
    if (text_equal(form, "relative"))
        form = relative_form(&parts);
    else if (!form || !strchr(form, '%'))
        form = "%FT%T";
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the user chooses it */
    size_t size = strftime(buf_reserve(out, DATE_SIZE), DATE_SIZE, form, &parts);
#pragma GCC diagnostic pop
    buf_resize(out, out->size + size);
}

void date_print_heading(int64_t when)
{
    char text[DATE_SIZE];
    struct tm parts = local_time(when);
    strftime(text, sizeof text, "%a %b %d %T %Y", &parts);
    puts(text);
}

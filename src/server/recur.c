#include "server/recur.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/log.h"
#include "base/ranges.h"
#include "model/value.h"
#include "server/libical.h"

/* A step is one moment that libical considers, and takes it a few microseconds. */
enum { DAY = 86400, MOST_STEPS = 10000 };

#define BAD_RULE(err, ...) FAIL_ABOUT(err, ERR_BAD_RULE, "rule", __VA_ARGS__)
#define LISTED(list) count_listed(list, COUNT_OF(list))

/* Rules are expanded in wall-clock time, here held as seconds since 1970 like any other. */
struct zone {
    icaltimezone *named; /* NULL: the server's */
    bool is_fixed;       /* at the next, for a rule that counts hours as they pass */
    int64_t offset;
};

static struct icaltimetype to_ical(int64_t seconds)
{
    return ical.time_from_timet_with_zone(seconds, false, NULL);
}

static int64_t offset_at(const struct zone *zone, int64_t time)
{
    struct icaltimetype utc = to_ical(time);
    struct tm local;
    if (zone->is_fixed)
        return zone->offset;
    if (zone->named)
        return ical.timezone_get_utc_offset_of_utc_time(zone->named, &utc, NULL);
    return localtime_r(&(time_t){time}, &local) ? local.tm_gmtoff : 0;
}

/* A time that comes twice means the first. One that the clocks skip is read by the old offset, so
 * that 02:30 becomes 03:30. */
static int64_t from_wall(const struct zone *zone, int64_t wall)
{
    int64_t before = offset_at(zone, wall - DAY);
    int64_t after = offset_at(zone, wall + DAY);
    bool is_after =
        offset_at(zone, wall - before) != before && offset_at(zone, wall - after) == after;
    return wall - (is_after ? after : before);
}

static size_t count_listed(const short *list, size_t size)
{
    size_t count = 0;
    while (count < size && list[count] != ICAL_RECURRENCE_ARRAY_MAX)
        count++;
    return count;
}

static int compare_shorts(const void *a, const void *b)
{
    return *(const short *)a - *(const short *)b;
}

/* libical takes times of day in the order written. Returns how many steps they make of each. */
static int64_t sort_listed(short *list, size_t count)
{
    qsort(list, count, sizeof *list, compare_shorts);
    return (int64_t)MAX_OF(count, 1);
}

/* For a month or a year that has no such day, libical searches thousands of years whatever the
 * rule's end. So these may name only days that are sure to come. */
static bool is_sure_to_recur(const struct icalrecurrencetype *rule)
{
    size_t weekdays = LISTED(rule->by_day);
    size_t dates = LISTED(rule->by_month_day);
    size_t months = LISTED(rule->by_month);
    size_t places = LISTED(rule->by_set_pos);
    bool is_yearly = rule->freq == ICAL_YEARLY_RECURRENCE;
    bool ok = !LISTED(rule->by_year_day) && !LISTED(rule->by_week_no) && !(weekdays && dates) &&
              (!places || weekdays) &&
              (!months || (weekdays + dates && (is_yearly || rule->interval == 1)));
    for (size_t i = 0; i < weekdays; i++)
        ok = ok && abs(ical.recurrencetype_day_position(rule->by_day[i])) <= (places ? 0 : 4);
    for (size_t i = 0; i < dates; i++)
        ok = ok && abs(rule->by_month_day[i]) <= (rule->interval == 1 && !months ? 31 : 28);
    for (size_t i = 0; i < months; i++)
        ok = ok && rule->by_month[i] >= 1 && rule->by_month[i] <= 12;
    for (size_t i = 0; i < places; i++)
        ok = ok && rule->by_set_pos[i] && abs(rule->by_set_pos[i]) <= 4;
    return ok;
}

/* libical would keep only the low bits. UNTIL's digits are a date. */
static bool has_huge_number(const char *rule)
{
    const char *until = strcasestr(rule, "UNTIL=");
    for (const char *c = rule; *c; c += c == until ? strcspn(c, ";") : 1)
        if (isdigit((unsigned char)*c) && strtoull(c, NULL, 10) > SHRT_MAX)
            return true;
    return false;
}

static bool check(const struct icalrecurrencetype *rule, const struct reservation *reservation,
                  struct error *err)
{
    if (has_huge_number(reservation->rule))
        return BAD_RULE(err, "the rule has a number over %d: use a smaller one, or a longer FREQ",
                        SHRT_MAX);
    if (rule->freq == ICAL_NO_RECURRENCE || rule->rscale)
        return BAD_RULE(err,
                        "'%.80s' is not an iCalendar rule such as FREQ=WEEKLY;BYDAY=MO;COUNT=4",
                        reservation->rule);
    if (rule->freq >= ICAL_MONTHLY_RECURRENCE && !is_sure_to_recur(rule))
        return BAD_RULE(err, "a monthly or yearly rule must choose days that every month has, by "
                             "BYDAY, with or without BYSETPOS, or by BYMONTHDAY");
    if (!rule->count && ical.time_is_null_time(rule->until) && reservation->dialect == DIALECT_PBS)
        return BAD_RULE(err, "the rule has no end: add COUNT or UNTIL");
    return true;
}

/* The wall-clock time that MOST_STEPS reach. */
static int64_t horizon(struct icalrecurrencetype *rule, int64_t start)
{
    static const int64_t seconds[] = {
        [ICAL_SECONDLY_RECURRENCE] = 1,        [ICAL_MINUTELY_RECURRENCE] = 60,
        [ICAL_HOURLY_RECURRENCE] = 3600,       [ICAL_DAILY_RECURRENCE] = DAY,
        [ICAL_WEEKLY_RECURRENCE] = 7L * DAY,   [ICAL_MONTHLY_RECURRENCE] = 31L * DAY,
        [ICAL_YEARLY_RECURRENCE] = 366L * DAY,
    };
    int64_t each = sort_listed(rule->by_second, LISTED(rule->by_second)) *
                   sort_listed(rule->by_minute, LISTED(rule->by_minute)) *
                   sort_listed(rule->by_hour, LISTED(rule->by_hour));
    int64_t span = MAX_OF(MOST_STEPS / each, 1) * seconds[rule->freq] * rule->interval;
    return start + MIN_OF(span, MOST_SECONDS);
}

/* A date alone includes that day. */
static int64_t last_start(const struct icalrecurrencetype *rule, const struct zone *zone)
{
    if (ical.time_is_null_time(rule->until))
        return INT64_MAX;
    int64_t written = ical.time_as_timet(rule->until) + (rule->until.is_date ? DAY - 1 : 0);
    return ical.time_is_utc(rule->until) ? written : from_wall(zone, written);
}

static bool expand(struct icalrecurrencetype rule, struct zone zone, int64_t start,
                   struct ints *starts, struct error *err)
{
    int64_t last = last_start(&rule, &zone);
    bool is_endless = !rule.count && last == INT64_MAX;
    size_t wanted = rule.count ? (size_t)rule.count : MOST_OCCURRENCES + (size_t)!is_endless;
    zone.offset = offset_at(&zone, start);
    zone.is_fixed =
        rule.freq <= ICAL_HOURLY_RECURRENCE && !LISTED(rule.by_hour) && !LISTED(rule.by_day);
    int64_t reach = horizon(&rule, start + zone.offset);
    bool is_whole = is_endless || last <= reach - zone.offset;
    rule.count = 0;
    rule.until = to_ical(reach);
    icalrecur_iterator *iterator = ical.recur_iterator_new(rule, to_ical(start + zone.offset));
    while (iterator && starts->count < wanted && starts->count <= MOST_OCCURRENCES) {
        struct icaltimetype next = ical.recur_iterator_next(iterator);
        int64_t wall = ical.time_as_timet(next);
        int64_t time = wall == start + zone.offset ? start : from_wall(&zone, wall);
        if (ical.time_is_null_time(next) || time > last)
            break;
        *VEC_ADD(starts) = time;
    }
    if (iterator)
        ical.recur_iterator_free(iterator);
    is_whole = is_whole || starts->count == wanted;
    ranges_normalise(starts);
    if (starts->count > MOST_OCCURRENCES)
        return BAD_RULE(err, "the rule may have %d occurrences at most: end it sooner",
                        MOST_OCCURRENCES);
    if (starts->count == 0)
        return BAD_RULE(err, "the rule has no occurrence from that start on: check its dates");
    return is_whole || BAD_RULE(err, "the rule's occurrences are too far apart for its FREQ: use a "
                                     "longer one, or end it sooner");
}

/* libical opens the name as a path, and keeps every spelling that it has loaded. */
static icaltimezone *find_zone(const char *name)
{
    bool is_plain = *name != '/' && !strchr(name, '.') && !strstr(name, "//");
    return is_plain ? ical.timezone_get_builtin_timezone(name) : NULL;
}

static struct icalrecurrencetype parse(const char *rule)
{
    return ical.recurrencetype_from_string(text_or(text_after(rule, "RRULE:"), rule));
}

bool recur_expand(struct reservation *reservation, struct error *err)
{
    struct zone zone = {0};
    VEC_FREE(&reservation->later);
    if (!reservation->rule)
        return true;
    if (!libical_load(err) || !object_check(&reservation_schema, reservation, err) ||
        !reservation_settle_times(reservation, err))
        return false;
    if (reservation->zone && !(zone.named = find_zone(reservation->zone)))
        return FAIL_ABOUT(err, ERR_BAD_RULE, "zone",
                          "there is no time zone '%.80s': name one such as Europe/Prague",
                          reservation->zone);
    struct icalrecurrencetype rule = parse(reservation->rule);
    bool ok = check(&rule, reservation, err) &&
              expand(rule, zone, reservation->start, &reservation->later, err);
    free(rule.rscale);
    return ok;
}

/* It counts on from the last start but one if the clocks may have shifted the last. */
void recur_more(const struct reservation *reservation, size_t most, struct ints *starts)
{
    struct error err;
    if (!libical_load(&err)) {
        log_line("%s", err.text);
        return;
    }
    const struct ints *later = &reservation->later;
    struct zone zone = {reservation->zone ? find_zone(reservation->zone) : NULL};
    struct icalrecurrencetype rule = parse(reservation->rule);
    struct ints found = {0};
    if (!rule.count && ical.time_is_null_time(rule.until) && later->count > 1) {
        int64_t last = later->items[later->count - 1];
        bool is_shifted = offset_at(&zone, last - DAY) != offset_at(&zone, last);
        rule.count = (int)MIN_OF(most + 1 + is_shifted, MOST_OCCURRENCES);
        expand(rule, zone, later->items[later->count - 1 - is_shifted], &found, &err);
        VEC_EACH (start, &found)
            if (*start > last && starts->count < most)
                *VEC_ADD(starts) = *start;
    }
    VEC_FREE(&found);
    free(rule.rscale);
}

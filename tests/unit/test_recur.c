/* Expanding iCalendar rules, by the system's time zones. */

#include <string.h>

#include "server/recur.h"
#include "unit.h"

#define NEW_YORK "America/New_York"
#define MARCH_9 INT64_C(1899244800) /* 2030-03-09T00:00:00Z; its clocks go forward on the 10th, */
#define NOVEMBER_2 INT64_C(1919808000) /* and back on November 3 */
#define HOURS(count) ((int64_t)((count)*3600))

/* The starts in UTC as "09T14:00", or the error's subject and text. */
static struct buf expand(const char *rule, const char *zone, int64_t start)
{
    struct reservation reservation;
    struct buf text = {0};
    struct error err;
    object_init(&reservation_schema, &reservation);
    reservation.rule = text_copy(rule);
    reservation.zone = text_copy(zone);
    reservation.start = start;
    reservation.duration = 60;
    bool ok = recur_expand(&reservation, &err);
    for (size_t i = 0; ok && i < reservation.later.count; i++) {
        struct buf time = {0};
        reservation_format_time(reservation.later.items[i], &time);
        buf_printf(&text, "%s%.8s", i ? " " : "", time.data + strlen("2030-03-"));
        buf_free(&time);
    }
    if (!ok)
        buf_printf(&text, "%s: %s", err.subject, err.text);
    object_free(&reservation_schema, &reservation);
    return text;
}

static void test_the_time_of_day_outlasts_a_change_of_the_clocks(void **state)
{
    static const struct {
        const char *rule;
        int64_t start;
        const char *expected;
    } cases[] = {
        {"FREQ=DAILY;COUNT=3", MARCH_9 + HOURS(14), "09T14:00 10T13:00 11T13:00"},
        {"FREQ=DAILY;COUNT=3", MARCH_9 + HOURS(7.5), "09T07:30 10T07:30 11T06:30"},
        {"FREQ=DAILY;COUNT=3", NOVEMBER_2 + HOURS(5.5), "02T05:30 03T05:30 04T06:30"},
        {"FREQ=HOURLY;COUNT=3", NOVEMBER_2 + HOURS(29), "03T05:00 03T06:00 03T07:00"},
        {"FREQ=WEEKLY;BYDAY=FR,MO;COUNT=2", MARCH_9 + HOURS(14), "11T13:00 15T13:00"},
        {"FREQ=DAILY;BYHOUR=17,3;COUNT=2", MARCH_9 + HOURS(14), "09T22:00 10T07:00"},
        {"FREQ=DAILY;UNTIL=20300310", MARCH_9 + HOURS(14), "09T14:00 10T13:00"},
        {"FREQ=DAILY;UNTIL=20300310T090000", MARCH_9 + HOURS(14), "09T14:00 10T13:00"},
        {"FREQ=DAILY;UNTIL=20300310T125959Z", MARCH_9 + HOURS(14), "09T14:00"},
        {"FREQ=MONTHLY;BYDAY=-1FR;COUNT=2", MARCH_9 + HOURS(14), "29T13:00 26T13:00"},
        {"FREQ=MONTHLY;BYDAY=TU;BYSETPOS=2;COUNT=2", MARCH_9 + HOURS(14), "12T13:00 09T13:00"},
        {"FREQ=YEARLY;BYMONTH=4,12;BYDAY=1TU;COUNT=2", MARCH_9 + HOURS(14), "02T13:00 03T14:00"},
        {"FREQ=MONTHLY;BYMONTH=6,12;BYMONTHDAY=5;COUNT=2", MARCH_9 + HOURS(14),
         "05T13:00 05T14:00"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf starts = expand(cases[i].rule, NEW_YORK, cases[i].start);
        assert_built(&starts, cases[i].expected);
    }
}

static void test_a_bad_rule_is_refused_with_the_cause(void **state)
{
    static const char *const cases[][3] = {
        {"FREQ=DAILY;COUNT=2", "Nowhere/Land", "zone: there is no time zone"},
        {"FREQ=DAILY;COUNT=2", "Europe/../Europe/Prague", "zone: there is no time zone"},
        {"FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30;COUNT=1", "UTC", "rule: a monthly or yearly rule"},
        {"FREQ=SOMETIMES;COUNT=2", "UTC", "rule: 'FREQ=SOMETIMES;COUNT=2' is not"},
        {"FREQ=DAILY", "UTC", "rule: the rule has no end"},
        {"FREQ=DAILY;COUNT=1001", "UTC", "rule: the rule may have 1000"},
        {"FREQ=DAILY;COUNT=4294967299", "UTC", "rule: the rule has a number over"},
        {"FREQ=DAILY;UNTIL=20310101;INTERVAL=65537", "UTC", "rule: the rule has a number over"},
        {"FREQ=SECONDLY;UNTIL=20990101", "UTC", "rule: the rule may have 1000"},
        {"FREQ=DAILY;UNTIL=20200101", "UTC", "rule: the rule has no occurrence"},
        {"FREQ=MINUTELY;BYMONTH=2;BYMONTHDAY=30;COUNT=1", "UTC",
         "rule: the rule has no occurrence"},
        {"FREQ=MINUTELY;BYDAY=SA;BYHOUR=1;COUNT=900", "UTC",
         "rule: the rule's occurrences are too"},
        {"FREQ=MONTHLY;BYDAY=1TH;BYSETPOS=2;COUNT=1", "UTC", "rule: a monthly or yearly rule"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf refusal = expand(cases[i][0], cases[i][1], MARCH_9);
        buf_resize(&refusal, MIN_OF(refusal.size, strlen(cases[i][2])));
        assert_built(&refusal, cases[i][2]);
    }
}

/* The last that it has was shifted from 02:30 to 03:30. */
static void test_only_an_endless_rule_has_more(void **state)
{
    int64_t known[] = {MARCH_9 + HOURS(7.5), MARCH_9 + HOURS(31.5)};
    struct reservation reservation = {.rule = (char *)"FREQ=DAILY;COUNT=9",
                                      .zone = (char *)NEW_YORK,
                                      .later = {.items = known, .count = COUNT_OF(known)}};
    struct ints more = {0};
    recur_more(&reservation, 2, &more);
    assert_int_equal(more.count, 0);
    reservation.rule = (char *)"FREQ=DAILY";
    recur_more(&reservation, 2, &more);
    assert_int_equal(more.count, 2);
    assert_int_equal(more.items[0], MARCH_9 + HOURS(54.5));
    assert_int_equal(more.items[1], MARCH_9 + HOURS(78.5));
    VEC_FREE(&more);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_time_of_day_outlasts_a_change_of_the_clocks),
        cmocka_unit_test(test_a_bad_rule_is_refused_with_the_cause),
        cmocka_unit_test(test_only_an_endless_rule_has_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

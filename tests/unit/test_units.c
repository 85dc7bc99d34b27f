#include <limits.h>
#include <stdio.h>

#include "base/hostlist.h"
#include "base/ranges.h"
#include "base/units.h"
#include "unit.h"

static void sizes_take_any_case_and_refuse_fractions(void **state)
{
    static const struct {
        const char *text;
        int64_t bytes;
    } good[] = {{"4g", 4 * GIB}, {"4GB", 4 * GIB}, {"512kB", 512 * KIB}, {"1234B", 1234},
                {"7", 7 * MIB},  {"0", 0},         {"2048K", 2 * MIB}};
    static const char *const bad[] = {"", "1.5g", "2GiB", "1xb", "-1", "g", "99999999999p"};
    int64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(size_parse(good[i].text, MIB, &bytes));
        assert_int_equal(bytes, good[i].bytes);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(size_parse(bad[i], MIB, &bytes));
}

static void sizes_print_in_the_largest_exact_unit(void **state)
{
    struct buf out = {0};
    size_format(8 * GIB, &out);
    size_format(1536 * MIB, &out);
    size_format(0, &out);
    size_format(1025, &out);
    assert_built(&out, "8gb1536mb0kb1025b");
}

static void durations_count_fields_from_the_right(void **state)
{
    static const char *const bad[] = {"", "1:", ":1", "1:2:3:4:5", "1h", "9223372036854775807:0"};
    int64_t seconds = 0;
    assert_true(duration_parse("1:30", &seconds));
    assert_int_equal(seconds, 90);
    assert_true(duration_parse("2:00:90:00.5", &seconds));
    assert_int_equal(seconds, 2 * 86400 + 5401);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(duration_parse(bad[i], &seconds));
}

static void ranges_are_sorted_and_bounded(void **state)
{
    struct ints numbers = {0};
    struct error err;
    struct buf out = {0};
    assert_true(ranges_parse("9,0-8:4,1,1", 100, &numbers, &err));
    ranges_format(&numbers, &out);
    assert_built(&out, "0-1,4,8-9");
    VEC_FREE(&numbers);
    assert_false(ranges_parse("0-9223372036854775807", 100, &numbers, &err));
    assert_int_equal(err.code, ERR_TOO_LARGE);
    assert_false(ranges_parse("5-1", 100, &numbers, &err));
    assert_false(ranges_parse("1-4:0", 100, &numbers, &err));
}

static void host_lists_expand_and_fold_again(void **state)
{
    static const char *const lists[] = {"node[1-2,4],gpu[08-10],login", "n[9-11,011]", "a,a"};
    struct strings hosts = {0};
    struct error err;
    struct buf out = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        assert_true(hostlist_expand(lists[i], &hosts, &err));
        hostlist_format(&hosts, &out);
        assert_built(&out, lists[i]);
        strings_free(&hosts);
    }
    assert_true(hostlist_expand("r[1-2]n[1-2]", &hosts, &err));
    strings_join(&hosts, " ", &out);
    assert_built(&out, "r1n1 r1n2 r2n1 r2n2");
    strings_free(&hosts);
}

static void bad_host_lists_are_refused(void **state)
{
    static const char *const bad[] = {"n[3-1]", "n[",   "n]",           "n[]",
                                      "n[1,]",  "n[a]", "n[1-99999999]"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct strings hosts = {0};
        struct error err;
        assert_false(hostlist_expand(bad[i], &hosts, &err));
        strings_free(&hosts);
    }
}

static void printable_text_has_no_controls(void **state)
{
    struct buf out = {0};
    buf_add_printable(&out, "a\n\x1b[0m\xff\xc2\x9b \xc3\xa9");
    assert_built(&out, "a\\x0a\\x1b[0m\\xff\\xc2\\x9b \xc3\xa9");
}

static void simple_formats_print_as_libc_does(void **state)
{
    struct buf out = {0};
    buf_printf(&out, "%s=%ld,%ld%s.", "a%sb", LONG_MIN, 0L, "");
    char expected[64];
    snprintf(expected, sizeof expected, "a%%sb=%ld,0.", LONG_MIN);
    assert_built(&out, expected);
    buf_printf(&out, "%s %%s %03ld %lx", "a", 7L, 255L);
    assert_built(&out, "a %s 007 ff");
    buf_printf(&out, "%s", "");
    assert_non_null(out.data);
    assert_built(&out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_any_case_and_refuse_fractions),
        cmocka_unit_test(sizes_print_in_the_largest_exact_unit),
        cmocka_unit_test(durations_count_fields_from_the_right),
        cmocka_unit_test(ranges_are_sorted_and_bounded),
        cmocka_unit_test(host_lists_expand_and_fold_again),
        cmocka_unit_test(bad_host_lists_are_refused),
        cmocka_unit_test(printable_text_has_no_controls),
        cmocka_unit_test(simple_formats_print_as_libc_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "../random.h"
#include "base/ranges.h"
#include "base/spans.h"
#include "unit.h"

enum { NUMBERS = 40 };

static void check(const struct spans *set, const bool expected[NUMBERS])
{
    struct ints numbers = {0};
    struct buf text = {0};
    struct error err;
    int64_t size = 0;
    spans_format(set, &text);
    assert_true(set->count == 0 || ranges_parse(text.data, NUMBERS, &numbers, &err));
    for (int64_t number = 0; number < NUMBERS; number++) {
        assert_int_equal(spans_contain(set, number), expected[number]);
        assert_true(!expected[number] || (numbers.items && numbers.items[size++] == number));
    }
    assert_int_equal(spans_size(set), size);
    VEC_FREE(&numbers);
    buf_free(&text);
}

static void a_set_agrees_with_an_array(void **state)
{
    uint64_t random = 1;
    for (int round = 0; round < 200; round++) {
        bool expected[NUMBERS] = {0};
        struct ints numbers = {0};
        struct spans set = {0};
        for (int64_t number = round % 3; number < NUMBERS; number += 1 + round % 5)
            expected[*VEC_ADD(&numbers) = number] = true;
        spans_set(&set, &numbers);
        assert_int_equal(set.count, 1);
        for (int step = 0; step < 40; step++) {
            int64_t number = random_below(&random, NUMBERS);
            expected[number] = random_one_in(&random, 2);
            (expected[number] ? spans_add : spans_remove)(&set, number);
            check(&set, expected);
        }
        VEC_FREE(&numbers);
        VEC_FREE(&set);
    }
}

static void runs_that_are_given_back_join_up(void **state)
{
    struct spans set = {0};
    struct spans taken = {0};
    struct buf text = {0};
    spans_add_run(&set, 0, 1);
    spans_add_run(&set, 4, 9);
    spans_take(&set, 4, &taken);
    spans_format(&taken, &text);
    assert_built(&text, "0-1,4-5");
    spans_add_run(&set, 4, 5);
    spans_format(&set, &text);
    assert_built(&text, "4-9");
    VEC_FREE(&set);
    VEC_FREE(&taken);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_set_agrees_with_an_array),
        cmocka_unit_test(runs_that_are_given_back_join_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The replies that are kept for retries. */

#include <stdio.h>

#include "core/receipts.h"
#include "unit.h"

static void note_deletion(void *deleted, const struct effect *effect)
{
    if (effect->kind == EFFECT_DELETE)
        *(int64_t *)deleted = ((const struct receipt *)effect->object)->number;
}

static const char *key_of(int64_t number)
{
    static char key[32];
    snprintf(key, sizeof key, "key-%020d", (int)number);
    return key;
}

/* Receipt N is for job N, by user N % 2, and every tenth has a failure. */
static void issue(struct core *core, int64_t first, int64_t last)
{
    for (int64_t number = first; number <= last; number++) {
        struct failure failure = {number};
        struct reply reply = {.job_id = number, .failures = {&failure, number % 10 == 0}};
        receipt_issue(core, number % 2, key_of(number), &reply);
    }
}

static void expect_only(const struct core *core, int64_t first, int64_t last)
{
    assert_int_equal(receipts_count(core), last - first + 1);
    for (int64_t number = 1; number <= last + 100; number++) {
        assert_null(receipt_find(core, 1 - number % 2, key_of(number)));
        const struct receipt *found = receipt_find(core, number % 2, key_of(number));
        assert_int_equal(found ? found->job_id : 0, number >= first && number <= last ? number : 0);
        if (found)
            assert_int_equal(found->failures.count ? found->failures.items->target : 0,
                             number % 10 ? 0 : number);
    }
}

static void they_are_found_until_they_expire_in_slices(void **state)
{
    int64_t deleted = 0;
    struct core_options options = {"head", .emit = note_deletion, .context = &deleted};
    struct core *core = core_new(&options, 0);
    issue(core, 1, 30000);
    core->now = RECEIPT_LIFE - 1;
    issue(core, 30001, 30500);
    receipts_expire(core);
    expect_only(core, 1, 30500);

    core->now++;
    receipts_keep_up(core);
    assert_int_equal(deleted, 20000);
    expect_only(core, 20001, 30500);
    receipts_keep_up(core);
    issue(core, 30501, 30600);
    expect_only(core, 30001, 30600);

    core->now += RECEIPT_LIFE;
    receipts_keep_up(core);
    assert_int_equal(deleted, 30000);
    receipts_expire(core);
    assert_int_equal(deleted, 30600);
    issue(core, 30601, 30601);
    expect_only(core, 30601, 30601);
    core_free(core);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_are_found_until_they_expire_in_slices)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "rig.h"

enum { HOUR = 3600, DAY = 86400 };

static int set_up(void **state)
{
    rig_set_up(state);
    assert_set(*state, CONFIG_SCHED, "", "policy", "responsive");
    return 0;
}

static int64_t submit_as(struct rig *rig, const struct identity *who, struct request request)
{
    assert_int_equal(rig_ask(rig, who, &request), ERR_NONE);
    return rig->reply.job_id;
}

static int64_t submit(struct rig *rig, const struct identity *who, int64_t nodes, int64_t walltime)
{
    return submit_as(rig, who, request_lasting(nodes, 4, walltime));
}

static bool runs(const struct rig *rig, int64_t id)
{
    return rig_job(rig, id)->state == JOB_RUNNING;
}

static void end_after(struct rig *rig, int64_t id, int64_t seconds)
{
    rig_wait(rig, seconds);
    rig_end(rig, id, OUTCOME_COMPLETED);
}

static void teach(struct rig *rig, const struct identity *who, int64_t walltime, int64_t seconds)
{
    end_after(rig, submit(rig, who, 1, walltime), seconds);
}

static int64_t prediction(struct rig *rig, const struct identity *who, int64_t walltime)
{
    return rig_job(rig, submit(rig, who, 1, walltime))->predicted;
}

static void predictions_follow_the_user_and_the_walltime(void **state)
{
    struct rig *rig = *state;
    teach(rig, &as_one, HOUR, 100);
    teach(rig, &as_one, DAY, 10000);
    assert_int_equal(prediction(rig, &as_one, HOUR), 100);
    assert_int_equal(prediction(rig, &as_one, DAY), 10000);
    assert_in_range(prediction(rig, &as_one, HOUR + 1), 101, 1000);
    assert_int_equal(prediction(rig, &as_two, HOUR), 0);
}

static void a_job_that_is_likely_to_be_short_goes_first(void **state)
{
    struct rig *rig = *state;
    teach(rig, &as_two, DAY, 60);
    int64_t full = submit(rig, &as_root, 4, HOUR);
    int64_t unknown = submit(rig, &as_one, 4, HOUR);
    int64_t quick = submit(rig, &as_two, 4, DAY);
    end_after(rig, full, 10);
    assert_true(runs(rig, quick) && !runs(rig, unknown));
}

static void an_overdue_job_is_not_passed(void **state)
{
    struct rig *rig = *state;
    int64_t full = submit(rig, &as_root, 4, DAY);
    int64_t old = submit(rig, &as_one, 4, DAY);
    rig_wait(rig, HOUR);
    submit(rig, &as_two, 4, 60);
    end_after(rig, full, 1);
    assert_true(runs(rig, old));
}

static void patience_follows_the_longest_wait(void **state)
{
    struct rig *rig = *state;
    int64_t full = submit(rig, &as_root, 4, DAY);
    int64_t waiter = submit(rig, &as_root, 4, DAY);
    end_after(rig, full, INT64_C(6) * HOUR);
    end_after(rig, waiter, 1);
    full = submit(rig, &as_root, 4, DAY);
    submit(rig, &as_one, 4, DAY);
    rig_wait(rig, HOUR);
    int64_t quick = submit(rig, &as_two, 4, 60);
    end_after(rig, full, 1);
    assert_true(runs(rig, quick));
}

static void priority_comes_before_length_and_age(void **state)
{
    struct rig *rig = *state;
    struct request urgent = request_lasting(4, 4, DAY);
    urgent.job.priority = 1;
    int64_t full = submit(rig, &as_root, 4, DAY);
    submit(rig, &as_two, 4, 60);
    rig_wait(rig, HOUR + 1);
    int64_t id = submit_as(rig, &as_one, urgent);
    end_after(rig, full, 1);
    assert_true(runs(rig, id));
}

/* Leaves one node idle for a day, and a user whose jobs take a minute. */
static void open_a_gap(struct rig *rig, int64_t priority)
{
    struct request wide = request_lasting(4, 4, 10);
    wide.job.priority = priority;
    teach(rig, &as_two, 0, 60);
    submit(rig, &as_root, 3, DAY);
    submit_as(rig, &as_one, wide);
}

static void a_prediction_backfills_until_the_blocked_job_has_waited_long(void **state)
{
    struct rig *rig = *state;
    open_a_gap(rig, 0);
    int64_t early = submit(rig, &as_two, 1, DAY + HOUR);
    assert_true(runs(rig, early));
    assert_int_equal(rig_job(rig, early)->walltime, DAY + HOUR);
    end_after(rig, early, 60);
    rig_wait(rig, HOUR + HOUR);
    assert_false(runs(rig, submit(rig, &as_two, 1, DAY + HOUR)));
}

static void a_prediction_never_risks_a_job_of_higher_priority(void **state)
{
    struct rig *rig = *state;
    open_a_gap(rig, 1);
    assert_false(runs(rig, submit(rig, &as_two, 1, DAY + HOUR)));
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(predictions_follow_the_user_and_the_walltime),
        TEST(a_job_that_is_likely_to_be_short_goes_first),
        TEST(an_overdue_job_is_not_passed),
        TEST(patience_follows_the_longest_wait),
        TEST(priority_comes_before_length_and_age),
        TEST(a_prediction_backfills_until_the_blocked_job_has_waited_long),
        TEST(a_prediction_never_risks_a_job_of_higher_priority),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

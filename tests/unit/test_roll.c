/* Rolling maintenance, through the core on a fake clock. */

#include "../random.h"
#include "rig.h"
#include "sched/reserved.h"

enum { TURN = 600 };

static struct request roll_over(const char *hosts, int64_t at_once)
{
    struct request request = request_about(REQUEST_ROLL, 0);
    struct strings names = {0};
    strings_split(&names, hosts, ",");
    VEC_EACH (name, &names)
        VEC_ADD(&request.roll.turns)->node = text_copy(*name);
    strings_free(&names);
    request.roll.at_once = at_once;
    request.roll.duration = TURN;
    request.roll.has_command = true;
    return request;
}

/* With that many more nodes, which are down. */
static struct request large_roll(struct rig *rig, const char *host, int more)
{
    struct request request = roll_over(host, 1);
    for (int i = 0; i < more; i++) {
        char *name = VEC_ADD(&request.roll.turns)->node = text_format("down%d", i);
        assert_created(rig, CONFIG_NODE, name, "");
    }
    return request;
}

static void start(struct rig *rig, struct request request)
{
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
}

static enum error_code steer(struct rig *rig, const struct identity *who, enum roll_state state)
{
    struct request request = request_about(REQUEST_STEER_ROLL, 0);
    request.roll.id = 1;
    request.roll.state = state;
    return rig_ask(rig, who, &request);
}

static const struct roll *the_roll(const struct rig *rig)
{
    return rig->core->rolls.items;
}

static const struct turn *turn_at(const struct rig *rig, size_t index)
{
    return &the_roll(rig)->turns.items[index];
}

static int64_t submit_on(struct rig *rig, const char *host, int64_t cpus, int64_t walltime)
{
    struct request request = request_lasting(1, cpus, walltime);
    request.job.demand.chunks.items[0].host = text_copy(host);
    return rig_submit(rig, request);
}

#define assert_turns(rig, expected) \
    do { \
        struct buf words = {0}; \
        VEC_EACH (turn, &the_roll(rig)->turns) \
            buf_printf(&words, "%s%s", words.size ? " " : "", turn_state_words[turn->state]); \
        assert_built(&words, expected); \
    } while (0)

static void test_the_cheapest_node_is_booked_and_backfilled(void **state)
{
    struct rig *rig = *state;
    submit_on(rig, "n1", 1, 1000);
    int64_t fuller = submit_on(rig, "n2", 3, 2000);
    start(rig, roll_over("n1,n2,n3", 1));
    assert_turns(rig, "waiting waiting command");
    rig_end(rig, turn_at(rig, 2)->job, OUTCOME_COMPLETED);
    assert_turns(rig, "waiting booked done");
    assert_int_equal(turn_at(rig, 1)->start, rig->now + 2000);
    int64_t too_long = submit_on(rig, "n2", 1, 2001);
    int64_t fitting = submit_on(rig, "n2", 1, 2000);
    assert_placed(rig, too_long, "");
    assert_placed(rig, fitting, "n2:1");
    rig_end(rig, fuller, OUTCOME_COMPLETED);
    rig_end(rig, fitting, OUTCOME_COMPLETED);
    assert_turns(rig, "waiting command done");
    assert_placed(rig, too_long, "");
    rig_end(rig, turn_at(rig, 1)->job, OUTCOME_COMPLETED);
    assert_placed(rig, too_long, "n2:1");
}

static void test_a_deadline_books_the_last_turns_that_meet_it(void **state)
{
    struct rig *rig = *state;
    struct request request = roll_over("n1,n2", 1);
    int64_t deadline = request.roll.deadline = rig->now + 10000;
    submit_on(rig, "n1", 4, 3000);
    int64_t first = submit_on(rig, "n2", 4, 2000);
    int64_t next = submit_on(rig, "n2", 4, 2000);
    start(rig, request);
    assert_int_equal(turn_at(rig, 0)->start, deadline - TURN);
    assert_int_equal(turn_at(rig, 1)->start, deadline - TURN - TURN);
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_placed(rig, next, "n2:4");
    rig_end(rig, next, OUTCOME_COMPLETED);
    assert_turns(rig, "booked command");
}

static void test_a_deadline_books_many_nodes_in_batches(void **state)
{
    struct rig *rig = *state;
    struct request request = large_roll(rig, "n1", 250);
    request.roll.deadline = rig->now + 1000000;
    start(rig, request);
    assert_int_equal(roll_count(the_roll(rig), TURN_WAITING, TURN_WAITING), 50);
    assert_true(core_next_wake(rig->core) <= rig->now + 1);
    rig_wait(rig, 1);
    assert_int_equal(roll_count(the_roll(rig), TURN_BOOKED, TURN_BOOKED), 250);
}

static void test_an_idle_node_is_left_to_a_job_that_is_about_to_need_it(void **state)
{
    struct rig *rig = *state;
    submit_on(rig, "n1", 4, TURN - 1);
    rig_submit(rig, request_lasting(4, 4, 100));
    start(rig, large_roll(rig, "n2", 15));
    assert_int_equal(roll_count(the_roll(rig), TURN_COMMAND, TURN_CHECK), 0);
}

static void test_a_large_roll_waits_before_it_drains_a_node(void **state)
{
    struct rig *rig = *state;
    struct request request = large_roll(rig, "n1", 15);
    submit_on(rig, "n1", 1, 10000);
    start(rig, request);
    rig_wait(rig, TURN - 1);
    assert_int_equal(roll_count(the_roll(rig), TURN_BOOKED, TURN_BOOKED), 0);
    assert_true(core_next_wake(rig->core) <= rig->now + 1);
    rig_wait(rig, 1);
    assert_int_equal(roll_count(the_roll(rig), TURN_BOOKED, TURN_BOOKED), 1);
}

static void test_a_node_is_kept_until_a_slow_turn_is_over(void **state)
{
    struct rig *rig = *state;
    struct request request = roll_over("n1", 1);
    request.roll.reboot = true;
    start(rig, request);
    int64_t job = submit_on(rig, "n1", 1, 10);
    rig_wait(rig, TURN - 1);
    rig_end(rig, turn_at(rig, 0)->job, OUTCOME_COMPLETED);
    rig_wait(rig, TURN - 1);
    assert_turns(rig, "booting");
    assert_placed(rig, job, "");
    assert_true(core_next_wake(rig->core) <= rig->now + 1);
    rig_wait(rig, 1);
    assert_turns(rig, "failed");
    assert_true(rig_node(rig, "n1")->node.offline);
    assert_placed(rig, job, "");
}

static void test_only_the_step_that_reboots_may_lose_its_node(void **state)
{
    struct rig *rig = *state;
    struct request request = roll_over("n1,n2", 2);
    request.roll.reboot = request.roll.has_reboot = request.roll.has_check = true;
    start(rig, request);
    rig_end(rig, turn_at(rig, 0)->job, OUTCOME_COMPLETED);
    assert_turns(rig, "reboot command");
    rig_hang_up(rig, "n1");
    rig_hello(rig, "n1", "second", NULL);
    rig_hang_up(rig, "n2");
    rig_hello(rig, "n2", "second", NULL);
    assert_turns(rig, "check failed");
}

static void test_a_pause_frees_booked_nodes(void **state)
{
    struct rig *rig = *state;
    submit_on(rig, "n1", 1, 1000);
    start(rig, roll_over("n1", 1));
    int64_t job = submit_on(rig, "n1", 1, 5000);
    assert_placed(rig, job, "");
    assert_int_equal(steer(rig, &as_one, ROLL_PAUSED), ERR_DENIED);
    assert_int_equal(steer(rig, &as_root, ROLL_PAUSED), ERR_NONE);
    assert_placed(rig, job, "n1:1");
    assert_int_equal(steer(rig, &as_root, ROLL_ACTIVE), ERR_NONE);
    assert_int_equal(turn_at(rig, 0)->start, rig->now + 5000);
}

static void test_a_node_has_one_roll_and_users_none(void **state)
{
    struct rig *rig = *state;
    struct request request = roll_over("n1", 1);
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_DENIED);
    start(rig, roll_over("n1,n2", 1));
    request = roll_over("n2,n3", 1);
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_BUSY);
}

static void test_a_node_that_is_down_holds_no_other_up(void **state)
{
    struct rig *rig = *state;
    submit_on(rig, "n1", 4, 1000);
    submit_on(rig, "n2", 4, 2000);
    start(rig, roll_over("n1,n2", 1));
    rig_hang_up(rig, "n1");
    assert_turns(rig, "booked booked");
}

static void end_some(struct rig *rig, uint64_t *seed)
{
    EACH_JOB (job, rig->core)
        if (job->job.state == JOB_RUNNING &&
            (job->expected_end <= rig->now || random_below(seed, 8) == 0))
            rig_end(rig, job->job.id, OUTCOME_COMPLETED);
}

static void check_turns(const struct rig *rig)
{
    const struct roll *roll = the_roll(rig);
    assert_true(roll_count(roll, TURN_COMMAND, TURN_CHECK) <= roll->at_once);
    VEC_EACH (turn, &roll->turns)
        if (turn_is_under_way(turn))
            assert_int_equal(rig_node(rig, turn->node)->node.tenants.count, 1);
}

static void test_under_any_load_each_node_has_its_turn_alone(void **state)
{
    for (uint64_t round = 1; round <= 20; round++) {
        void *own;
        rig_set_up(&own);
        struct rig *rig = own;
        uint64_t seed = round;
        struct request request = roll_over("n1,n2,n3,n4", 1 + random_below(&seed, 3));
        int64_t deadline = request.roll.deadline = round % 2 ? rig->now + 6000 : 0;
        for (int step = 0; step < 200 && (step <= 10 || !the_roll(rig)->ended); step++) {
            rig_submit(rig, request_lasting(1 + random_below(&seed, 6), 2,
                                            100 * (1 + random_below(&seed, 20))));
            if (step == 10)
                start(rig, request);
            rig->now += 100;
            end_some(rig, &seed);
            rig_wait(rig, 0);
            if (step >= 10)
                check_turns(rig);
        }
        assert_turns(rig, "done done done done");
        assert_true(!deadline || the_roll(rig)->ended <= deadline);
        assert_int_equal(rig->core->cluster.reservations->count, 0);
        rig_tear_down(&own);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_the_cheapest_node_is_booked_and_backfilled),
        RIG_TEST(test_a_deadline_books_the_last_turns_that_meet_it),
        RIG_TEST(test_a_deadline_books_many_nodes_in_batches),
        RIG_TEST(test_an_idle_node_is_left_to_a_job_that_is_about_to_need_it),
        RIG_TEST(test_a_large_roll_waits_before_it_drains_a_node),
        RIG_TEST(test_a_node_is_kept_until_a_slow_turn_is_over),
        RIG_TEST(test_only_the_step_that_reboots_may_lose_its_node),
        RIG_TEST(test_a_pause_frees_booked_nodes),
        RIG_TEST(test_a_node_has_one_roll_and_users_none),
        RIG_TEST(test_a_node_that_is_down_holds_no_other_up),
        cmocka_unit_test(test_under_any_load_each_node_has_its_turn_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

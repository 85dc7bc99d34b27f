/* The ledger, read as traces: each test checks the words that its actions wrote. */

#include <inttypes.h>

#include "agent/ledger.h"
#include "unit.h"

struct world {
    struct ledger ledger;
    struct buf trace;
    bool cannot_fork;
};

static void note(struct world *world, const char *action, int64_t job_id)
{
    buf_separate(&world->trace, " ");
    buf_printf(&world->trace, "%s:%" PRId64, action, job_id);
}

static bool fake_fork(struct world *world, const char *action, int64_t job_id, struct error *err)
{
    note(world, action, job_id);
    return !world->cannot_fork || FAIL(err, ERR_SYSTEM, "no room");
}

static bool fake_launch(void *world, const struct order *order, struct error *err)
{
    return fake_fork(world, "launch", order->job_id, err);
}

static bool fake_sweep(void *world, const struct part_status *part, struct error *err)
{
    return fake_fork(world, "sweep", part->job_id, err);
}

static void fake_steer(void *world, const struct part_status *part, const struct steering *wish)
{
    note(world, "steer", part->job_id);
}

static void fake_sync(void *world, const struct part_status *part)
{
    note(world, "sync", part->job_id);
}

static void fake_erase(void *world, const struct part_status *part)
{
    note(world, "erase", part->job_id);
}

static void fake_send(void *driver, struct report *report)
{
    struct buf *trace = &((struct world *)driver)->trace;
    buf_separate(trace, " ");
    buf_add_text(trace, report->kind == REPORT_HELLO ? "hello" : "status");
    VEC_EACH (result, &report->hook_results)
        buf_printf(trace, "(%s)", result->hook);
    VEC_EACH (part, &report->parts) {
        buf_printf(trace, "[%" PRId64 " %s slots=%zu pid=%" PRId64, part->job_id,
                   outcome_words[part->outcome], part->slots.count, part->pid);
        if (part->yielded)
            buf_printf(trace, " yielded=%" PRId64 " %s", part->yielded,
                       text_or(part->yield_fault, part->checkpointed ? "saved" : "ok"));
        buf_add_char(trace, ']');
    }
}

static void fake_hang_up(void *world)
{
    note(world, "hang_up", 0);
}

static int set_up(void **state)
{
    static const struct ledger_actions actions = {
        fake_launch, fake_steer, fake_sweep, fake_sync, fake_erase, fake_send, fake_hang_up,
    };
    struct world *world = *state = test_calloc(1, sizeof *world);
    world->ledger = (struct ledger){&actions, world};
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    ledger_free(&world->ledger);
    buf_free(&world->trace);
    test_free(world);
    return 0;
}

static void order(struct world *world, enum order_kind kind, int64_t job_id, int64_t run)
{
    struct order order;
    object_init(&order_schema, &order);
    order.kind = kind;
    order.job_id = job_id;
    order.run = run;
    struct part *part = objects_add(&part_schema, &order.job.run.parts);
    spans_add(&part->slots, 3);
    ledger_obey(&world->ledger, &order);
    object_free(&order_schema, &order);
}

static void over(struct world *world, enum finding finding, enum outcome outcome)
{
    ledger_part_over(&world->ledger, &(struct part_status){1, 1, .outcome = outcome}, finding);
}

static struct world *with_running_job(void **state)
{
    struct world *world = *state;
    ledger_connect(&world->ledger);
    order(world, ORDER_LAUNCH, 1, 1);
    assert_built(&world->trace, "hello launch:1");
    return world;
}

static void a_run_is_launched_once_until_it_is_forgotten(void **state)
{
    struct world *world = with_running_job(state);
    order(world, ORDER_LAUNCH, 1, 1);
    order(world, ORDER_FORGET, 1, 1);
    over(world, FOUND_ENDED, OUTCOME_COMPLETED);
    order(world, ORDER_LAUNCH, 1, 1);
    assert_built(&world->trace, "status[1 completed slots=1 pid=0]");
    order(world, ORDER_FORGET, 1, 1);
    order(world, ORDER_FORGET, 1, 1);
    order(world, ORDER_LAUNCH, 1, 2);
    assert_built(&world->trace, "erase:1 launch:1");
}

static void steering_reaches_only_the_live_run_that_it_names(void **state)
{
    struct world *world = with_running_job(state);
    order(world, ORDER_STEER, 1, 2);
    order(world, ORDER_STEER, 2, 1);
    order(world, ORDER_STEER, 1, 1);
    over(world, FOUND_ENDED, OUTCOME_CANCELLED);
    order(world, ORDER_STEER, 1, 1);
    assert_built(&world->trace, "steer:1 status[1 cancelled slots=1 pid=0]");
}

static void a_pid_is_reported_at_once_and_usage_with_the_next_report(void **state)
{
    struct world *world = with_running_job(state);
    ledger_progress(&world->ledger, &(struct part_status){1, 1, .pid = 77});
    ledger_progress(&world->ledger, &(struct part_status){1, 1, .pid = 77, .usage = {5}});
    assert_built(&world->trace, "status[1 none slots=1 pid=77]");
    ledger_report(&world->ledger);
    ledger_report(&world->ledger);
    assert_built(&world->trace, "status[1 none slots=1 pid=77] status");
}

static void answer(struct world *world, int64_t serial, const char *fault, bool checkpointed)
{
    ledger_progress(&world->ledger,
                    &(struct part_status){1, 1, .yielded = serial, .yield_fault = (char *)fault,
                                          .checkpointed = checkpointed});
}

static void each_new_answer_is_reported_at_once_and_in_every_hello(void **state)
{
    struct world *world = with_running_job(state);
    answer(world, 1, NULL, false);
    answer(world, 1, NULL, false);
    answer(world, 1, "late", false);
    assert_built(&world->trace, "status[1 none slots=1 pid=0 yielded=1 ok] "
                                "status[1 none slots=1 pid=0 yielded=1 late]");
    ledger_disconnect(&world->ledger);
    answer(world, 2, NULL, true);
    answer(world, 1, "late", false);
    ledger_connect(&world->ledger);
    assert_built(&world->trace, "hello[1 none slots=1 pid=0 yielded=2 saved]");
    over(world, FOUND_ENDED, OUTCOME_NODE_FAILED);
    assert_built(&world->trace, "status[1 node_failed slots=1 pid=0 yielded=2 saved]");
}

static void a_hook_result_that_matters_is_reported_once_and_in_every_hello(void **state)
{
    struct world *world = with_running_job(state);
    struct hook_result results[] = {{(char *)"refuses", .serial = 5}, {(char *)"plain"}};
    struct part_status status = {1, 1, .hook_results = {results + 1, 1}};
    ledger_progress(&world->ledger, &status);
    assert_built(&world->trace, "");
    status.hook_results.items = results;
    ledger_progress(&world->ledger, &status);
    ledger_progress(&world->ledger, &status);
    assert_built(&world->trace, "status(plain)(refuses)[1 none slots=1 pid=0]");
    ledger_disconnect(&world->ledger);
    ledger_connect(&world->ledger);
    assert_built(&world->trace, "hello(refuses)[1 none slots=1 pid=0]");
}

static void a_result_is_synced_once_and_only_when_the_server_is_away(void **state)
{
    struct world *world = with_running_job(state);
    ledger_disconnect(&world->ledger);
    over(world, FOUND_ENDED, OUTCOME_FAILED);
    ledger_connect(&world->ledger);
    ledger_disconnect(&world->ledger);
    assert_built(&world->trace, "sync:1 hello[1 failed slots=1 pid=0]");
}

static void a_result_that_the_server_may_have_missed_is_synced(void **state)
{
    struct world *world = with_running_job(state);
    over(world, FOUND_ENDED, OUTCOME_COMPLETED);
    ledger_disconnect(&world->ledger);
    assert_built(&world->trace, "status[1 completed slots=1 pid=0] sync:1");
}

static void a_lost_shepherds_part_is_live_until_it_is_swept(void **state)
{
    struct world *world = with_running_job(state);
    over(world, FOUND_ABANDONED, OUTCOME_NONE);
    assert_int_equal(ledger_live(&world->ledger), 1);
    over(world, FOUND_ENDED, OUTCOME_NODE_FAILED);
    assert_int_equal(ledger_live(&world->ledger), 0);
    assert_built(&world->trace, "sweep:1 status[1 node_failed slots=1 pid=0]");
}

static void a_part_whose_sweepers_keep_dying_stays_live_and_faults_its_node(void **state)
{
    struct world *world = with_running_job(state);
    for (int i = 0; i < 4; i++)
        over(world, FOUND_UNSTARTED, OUTCOME_NONE);
    assert_built(&world->trace, "sweep:1 sweep:1 sweep:1 status[1 none slots=1 pid=0]");
    assert_true(world->ledger.entries.items->status.node_fault);
    ledger_report(&world->ledger);
    assert_built(&world->trace, "sweep:1 status");
    over(world, FOUND_ENDED, OUTCOME_NODE_FAILED);
    assert_int_equal(ledger_live(&world->ledger), 0);
}

static void a_sweeper_that_cannot_start_is_tried_again(void **state)
{
    struct world *world = with_running_job(state);
    world->cannot_fork = true;
    over(world, FOUND_ABANDONED, OUTCOME_NONE);
    for (int i = 0; i < 5; i++)
        ledger_report(&world->ledger);
    assert_int_equal(ledger_live(&world->ledger), 1);
    world->cannot_fork = false;
    buf_clear(&world->trace);
    ledger_report(&world->ledger);
    ledger_report(&world->ledger);
    assert_built(&world->trace, "sweep:1 status status");
}

static void a_shepherd_that_cannot_start_fails_the_launch(void **state)
{
    struct world *world = with_running_job(state);
    world->cannot_fork = true;
    order(world, ORDER_LAUNCH, 2, 1);
    assert_built(&world->trace, "launch:2 status[2 launch_failed slots=1 pid=0]");
    assert_string_equal(world->ledger.entries.items[1].status.note, "no room");
}

static void a_restart_lists_every_run_that_may_have_started(void **state)
{
    struct world *world = *state;
    ledger_recover(&world->ledger, &(struct part_status){1, 1}, FOUND_UNSTARTED);
    ledger_recover(&world->ledger, &(struct part_status){2, 1}, FOUND_LIVE);
    ledger_recover(&world->ledger, &(struct part_status){3, 1, .outcome = OUTCOME_FAILED},
                   FOUND_ENDED);
    ledger_recover(&world->ledger, &(struct part_status){4, 1}, FOUND_ABANDONED);
    ledger_connect(&world->ledger);
    assert_built(&world->trace, "erase:1 sweep:4 hello[2 none slots=0 pid=0]"
                                "[3 failed slots=0 pid=0][4 none slots=0 pid=0]");
    for (int64_t job_id = 1; job_id <= 4; job_id++)
        order(world, ORDER_LAUNCH, job_id, 1);
    assert_built(&world->trace, "launch:1");
}

static void an_adopted_run_that_never_started_is_asked_for_again(void **state)
{
    struct world *world = *state;
    ledger_recover(&world->ledger, &(struct part_status){1, 1}, FOUND_LIVE);
    ledger_connect(&world->ledger);
    over(world, FOUND_UNSTARTED, OUTCOME_NONE);
    ledger_disconnect(&world->ledger);
    ledger_connect(&world->ledger);
    assert_built(&world->trace, "hello[1 none slots=0 pid=0] erase:1 hang_up:0 hello");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_run_is_launched_once_until_it_is_forgotten),
        TEST(steering_reaches_only_the_live_run_that_it_names),
        TEST(a_pid_is_reported_at_once_and_usage_with_the_next_report),
        TEST(each_new_answer_is_reported_at_once_and_in_every_hello),
        TEST(a_hook_result_that_matters_is_reported_once_and_in_every_hello),
        TEST(a_result_is_synced_once_and_only_when_the_server_is_away),
        TEST(a_result_that_the_server_may_have_missed_is_synced),
        TEST(a_lost_shepherds_part_is_live_until_it_is_swept),
        TEST(a_sweeper_that_cannot_start_is_tried_again),
        TEST(a_part_whose_sweepers_keep_dying_stays_live_and_faults_its_node),
        TEST(a_shepherd_that_cannot_start_fails_the_launch),
        TEST(a_restart_lists_every_run_that_may_have_started),
        TEST(an_adopted_run_that_never_started_is_asked_for_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

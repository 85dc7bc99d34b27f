/* Health checks, missing hardware and failed starts, through the core on a fake clock. */

#include "../random.h"
#include "watched.h"

#define CHECK_PATH "/check"

static const struct node *n1(const struct rig *rig)
{
    return &rig_node(rig, "n1")->node;
}

static void verdict(struct rig *rig, const char *node, const char *fault)
{
    struct vitals vitals = {
        .checked = true, .fault = (char *)fault, .checkup = {0, (char *)CHECK_PATH, 300, 60}};
    send_from(rig, node, (struct report){REPORT_STATUS, .vitals = vitals});
}

static void set_offline(struct rig *rig, bool offline)
{
    assert_set(rig, CONFIG_NODE, "n1", "offline", offline ? "true" : "false");
}

static void boot(struct rig *rig, int64_t mem, size_t gpus)
{
    struct gpu devices[2] = {0};
    struct report hello = {REPORT_HELLO, (char *)"n1", {4, mem}, .vitals.mem = mem};
    hello.facts.topology.gpus = (struct gpus){devices, gpus};
    rig_step(rig, (struct event){EVENT_REPORT, 0, ++rig->links, &as_root, .report = &hello});
}

static void a_rebooted_node_takes_work_only_once_it_has_passed(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_server(rig, "HealthCheckProgram", CHECK_PATH);
    rig_hello(rig, "n1", "second", NULL);
    assert_string_equal(order_of_kind(rig, ORDER_CHECKUP)->checkup.program, CHECK_PATH);
    rig_submit(rig, request_for(1, 1, 0));
    pass(rig, 100, "");
    assert_jobs(rig, "q");
    verdict(rig, "n1", NULL);
    assert_jobs(rig, "r");
    verdict(rig, "n1", "too hot");
    assert_jobs(rig, "r");
}

static void a_checks_drain_ends_when_it_passes_or_is_unset(void **state)
{
    struct rig *rig = *state;
    set_server(rig, "health_check_program", CHECK_PATH);
    assert_set(rig, CONFIG_NODE, "n1", "comment", "rack 4");
    verdict(rig, "n1", "too hot");
    assert_true(n1(rig)->offline);
    assert_string_equal(n1(rig)->changed_by, "health");
    assert_string_equal(n1(rig)->comment, "too hot");
    rig_hello(rig, "n1", "second", NULL);
    assert_true(n1(rig)->offline);
    verdict(rig, "n1", NULL);
    assert_true(node_takes_jobs(n1(rig)));
    assert_string_equal(n1(rig)->comment, "rack 4");
    verdict(rig, "n1", "too hot");
    set_server(rig, "health_check_program", NULL);
    verdict(rig, "n1", "too hot");
    assert_true(node_takes_jobs(n1(rig)));
}

/* An admin's word stands until an admin changes it, and a failing node never takes jobs. */
static void admins_and_checks_in_any_order(void **state)
{
    struct rig *rig = *state;
    uint64_t random = 9;
    bool by_admin = false;
    bool fails = false;
    bool is_awaited = false;
    set_server(rig, "health_check_program", CHECK_PATH);
    for (int i = 0; i < 5000; i++) {
        int64_t move = random_below(&random, 6);
        if (move < 3) {
            fails = move == 0;
            is_awaited = false;
            verdict(rig, "n1", fails ? "bad" : NULL);
            assert_int_equal(n1(rig)->offline, by_admin || fails);
        } else if (move < 5) {
            by_admin = move == 3;
            is_awaited |= !by_admin && n1(rig)->offline;
            set_offline(rig, by_admin);
        } else {
            is_awaited = true;
            rig_hello(rig, "n1", "first", NULL);
        }
        assert_int_equal(node_takes_jobs(n1(rig)), !by_admin && !fails && !is_awaited);
        if (n1(rig)->offline)
            assert_string_equal(n1(rig)->changed_by, by_admin ? "root" : "health");
    }
}

static void missing_memory_drains_until_it_is_back_or_accepted(void **state)
{
    struct rig *rig = *state;
    boot(rig, 64 * GIB, 0);
    boot(rig, 63 * GIB, 0);
    assert_false(n1(rig)->offline);
    boot(rig, 48 * GIB, 0);
    assert_string_equal(n1(rig)->comment, "Low memory: 49152 MiB, where it had 65536");
    assert_int_equal(node_drainer(n1(rig)), DRAINER_HARDWARE);
    boot(rig, 64 * GIB, 0);
    assert_true(node_takes_jobs(n1(rig)));
    boot(rig, 48 * GIB, 0);
    set_offline(rig, false);
    assert_true(order_of_kind(rig, ORDER_CHECKUP)->checkup.again);
    boot(rig, 48 * GIB, 0);
    assert_true(node_takes_jobs(n1(rig)));
}

static void a_missing_gpu_drains(void **state)
{
    struct rig *rig = *state;
    boot(rig, GIB, 2);
    boot(rig, GIB, 1);
    assert_string_equal(n1(rig)->comment, "Missing GPU: 1 found, where it had 2");
    boot(rig, GIB, 2);
    assert_false(n1(rig)->offline);
    send_from(rig, "n1",
              (struct report){REPORT_STATUS, .vitals = {.mem = GIB, .gpu_fault = (char *)"gone"}});
    assert_int_equal(node_drainer(n1(rig)), DRAINER_HARDWARE);
}

static const char *host_of(const struct rig *rig, int64_t id)
{
    return rig_job(rig, id)->run.parts.items[0].node;
}

static void fail_start(struct rig *rig, int64_t id, enum outcome outcome, bool node_fault)
{
    char *node = text_copy(host_of(rig, id));
    tell(rig, node,
         (struct part_status){id, rig_job(rig, id)->run.number, .outcome = outcome,
                              .note = (char *)"no room", .node_fault = node_fault});
    free(node);
}

static void only_a_nodes_own_launch_failures_drain_it(void **state)
{
    struct rig *rig = *state;
    for (int i = 0; i < 5; i++)
        fail_start(rig, rig_submit(rig, request_for(1, 4, 0)), OUTCOME_LAUNCH_FAILED, false);
    assert_jobs(rig, "fffff");
    for (int i = 0; i < 3; i++) {
        assert_false(n1(rig)->offline);
        fail_start(rig, rig_submit(rig, request_for(1, 4, 0)), OUTCOME_LAUNCH_FAILED, true);
    }
    assert_jobs(rig, "fffffrrr");
    assert_string_equal(n1(rig)->comment, "Launch failures: no room");
    pass(rig, 5, "");
    assert_int_equal(node_drainer(n1(rig)), DRAINER_LAUNCHES);
}

static void a_job_that_fails_everywhere_is_held_and_drains_nothing(void **state)
{
    struct rig *rig = *state;
    struct buf tried = {0};
    rig_submit(rig, request_for(1, 4, 0));
    for (int i = 0; i < 21; i++) {
        buf_add_text(&tried, i < 8 ? host_of(rig, 1) : NULL);
        fail_start(rig, 1, OUTCOME_LAUNCH_FAILED, true);
    }
    assert_built(&tried, "n1n2n3n4n1n2n3n4");
    assert_int_equal(rig_job(rig, 1)->holds, HOLD_SYSTEM);
    VEC_EACH (node, &rig->core->cluster.nodes)
        assert_false((*node)->node.offline);
}

static void a_process_that_outlives_kill_drains_its_node_and_keeps_its_cores(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(1, 3, 0));
    tell(rig, "n1", (struct part_status){1, 1, .node_fault = true});
    assert_int_equal(node_drainer(n1(rig)), DRAINER_KILLS);
    set_offline(rig, false);
    assert_int_equal(rig_node(rig, "n1")->free_cpus, 1);
}

static void a_refused_job_waits_for_other_nodes_while_there_are_any(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_NODE, "n3,n4", "offline", "true");
    rig_submit(rig, request_for(1, 4, 0));
    rig_submit(rig, request_for(1, 4, 0));
    fail_start(rig, 1, OUTCOME_START_FAILED, false);
    rig_wait(rig, 599);
    assert_jobs(rig, "qr");
    rig_wait(rig, 1);
    assert_placed(rig, 1, "n1:4");
    fail_start(rig, 1, OUTCOME_START_FAILED, false);
    assert_jobs(rig, "qr");
    assert_set(rig, CONFIG_NODE, "n2", "offline", "true");
    assert_placed(rig, 1, "n1:4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_rebooted_node_takes_work_only_once_it_has_passed),
        RIG_TEST(a_checks_drain_ends_when_it_passes_or_is_unset),
        RIG_TEST(admins_and_checks_in_any_order),
        RIG_TEST(missing_memory_drains_until_it_is_back_or_accepted),
        RIG_TEST(a_missing_gpu_drains),
        RIG_TEST(only_a_nodes_own_launch_failures_drain_it),
        RIG_TEST(a_job_that_fails_everywhere_is_held_and_drains_nothing),
        RIG_TEST(a_process_that_outlives_kill_drains_its_node_and_keeps_its_cores),
        RIG_TEST(a_refused_job_waits_for_other_nodes_while_there_are_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

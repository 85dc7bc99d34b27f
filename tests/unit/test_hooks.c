/* Hooks in the core: the test plays the driver and the nodes. */

#include "hook_core.h"

static size_t count_orders(const struct rig *rig, enum order_kind kind)
{
    size_t count = 0;
    VEC_EACH (order, &rig->orders)
        count += order->kind == kind;
    return count;
}

static void tell(struct rig *rig, const char *node, struct hook_result result)
{
    struct report report = {.kind = REPORT_STATUS, .hook_results = {&result, 1}};
    rig_step(rig, (struct event){EVENT_REPORT, 0, rig_node(rig, node)->link, &as_root,
                                 .report = &report});
}

static void nodes_get_hooks_when_theirs_differ(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "server", "queuejob", "a");
    assert_int_equal(count_orders(rig, ORDER_HOOKS), 0);
    assert_hook(rig, "h", "execjob_end", "a");
    assert_int_equal(count_orders(rig, ORDER_HOOKS), 4);
    assert_int_equal(rig->orders.items[rig->orders.count - 1].hooks.count, 1);
    assert_hook(rig, "h", "execjob_end", "a");
    assert_int_equal(count_orders(rig, ORDER_HOOKS), 0);

    rig_submit(rig, request_for(1, 1, 0));
    rig_hang_up(rig, "n1");
    assert_hook(rig, "h", "execjob_end", "b");
    rig_hello(rig, "n1", "first", NULL);
    assert_int_equal(rig->orders.items[rig->orders.count - 2].kind, ORDER_HOOKS);
    assert_int_equal(rig->orders.items[rig->orders.count - 1].kind, ORDER_LAUNCH);
}

static void a_rejected_start_is_tried_ever_more_rarely(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "runjob", "a");
    int64_t id = rig_submit(rig, request_for(4, 4, 0));
    for (int64_t tries = 0; tries < 30; tries++) {
        assert_int_equal(count_orders(rig, ORDER_LAUNCH), 0);
        answer(rig, HOOK_RUNJOB, id, ENDING_REJECTED);
        assert_int_equal(rig_node(rig, "n1")->node.used_cpus, 0);
        rig_wait(rig, (INT64_C(1) << MIN_OF(tries, 5)) - 1);
        assert_int_equal(rig_look(rig, &as_one, id)->reason, REASON_HOOK);
        rig_wait(rig, 1);
    }
    answer(rig, HOOK_RUNJOB, id, ENDING_ACCEPTED);
    assert_int_equal(count_orders(rig, ORDER_LAUNCH), 4);
    assert_int_equal(rig_job(rig, id)->run.number, 1);
    assert_int_equal(rig_job(rig, id)->earlier_runs.count, 0);
}

static void a_job_whose_runjob_hook_keeps_failing_is_held(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "runjob", "a");
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    for (int tries = 0; tries < 21; tries++) {
        assert_int_equal(rig_job(rig, id)->state, JOB_RUNNING);
        answer(rig, HOOK_RUNJOB, id, ENDING_FAILED);
        rig_wait(rig, 1);
    }
    assert_int_equal(rig_job(rig, id)->holds, HOLD_SYSTEM);
    assert_non_null(strstr(rig_job(rig, id)->held_by, "runjob hook h failed"));
}

static void a_late_verdict_launches_nothing(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "runjob", "a");
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    struct hook_result late = result_for(rig, HOOK_RUNJOB, id, ENDING_ACCEPTED);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_REQUEUE, id), ERR_NONE);
    assert_int_equal(rig_job(rig, id)->run.number, 2);
    rig_step(rig, (struct event){EVENT_HOOKS_DONE, .hook_result = &late});
    assert_int_equal(count_orders(rig, ORDER_LAUNCH), 0);
    answer(rig, HOOK_RUNJOB, id, ENDING_ACCEPTED);
    assert_int_equal(count_orders(rig, ORDER_LAUNCH), 1);
}

static void a_script_waits_for_the_other_nodes(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "execjob_prologue", "a");
    int64_t id = rig_submit(rig, request_for(3, 4, 0));
    assert_true(rig->orders.items[0].steering.gated);
    rig_report(rig, "n2", (struct part_status){id, 1, .prepared = true});
    assert_int_equal(rig->orders.count, 0);
    rig_report(rig, "n3", (struct part_status){id, 1, .prepared = true});
    assert_false(rig->orders.items[0].steering.gated);
    rig_wait(rig, 50);
    rig_report(rig, "n1", (struct part_status){id, 1, .started = rig->now});
    assert_int_equal(rig_job(rig, id)->run.started, rig->now);
}

static void a_repeated_result_counts_once(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "execjob_postsuspend", "a");
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    struct hook_result result = result_for(rig, HOOK_EXECJOB_POSTSUSPEND, id, ENDING_FAILED);
    result.serial = 7;
    tell(rig, "n1", result);
    tell(rig, "n1", result);
    assert_int_equal(rig_job(rig, id)->incidents.count, 1);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_READ_HOOKS, 0), ERR_NONE);
    assert_int_equal(rig->reply.hook.stats.items[0].calls, 1);
}

static void a_cancel_does_not_wait_for_ever_for_preterm(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "execjob_preterm", "a");
    int64_t silent = rig_submit(rig, request_for(1, 4, 0));
    int64_t cut_off = rig_submit(rig, request_for(1, 4, 0));
    rig_do(rig, &as_one, REQUEST_CANCEL, silent);
    rig_do(rig, &as_one, REQUEST_CANCEL, cut_off);
    assert_true(rig->orders.items[0].steering.ask_stop);
    rig_hang_up(rig, "n2");
    assert_int_equal(rig_job(rig, cut_off)->state, JOB_ENDING);
    assert_int_equal(rig_job(rig, silent)->state, JOB_RUNNING);
    rig_wait(rig, 40);
    assert_int_equal(rig_job(rig, silent)->state, JOB_ENDING);
}

static void preterm_spares_only_the_task_that_it_refuses(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "execjob_preterm", "a");
    struct request request = request_for(1, 4, 0);
    request.job.array_indices = text_copy("1-2");
    int64_t array = rig_submit(rig, request);
    int64_t spared = array + 1;
    int64_t other = array + 2;
    rig_do(rig, &as_one, REQUEST_CANCEL, array);
    assert_int_equal(count_orders(rig, ORDER_STEER), 2);
    int64_t serial = rig->orders.items[0].steering.ask_stop;
    tell(rig, "n1", result_for(rig, HOOK_EXECJOB_PRETERM, spared, ENDING_REJECTED));
    rig_report(rig, "n1", (struct part_status){spared, 1, .stop_asked = serial});
    rig_report(rig, "n2", (struct part_status){other, 1, .stop_asked = serial});
    assert_int_equal(rig->reply.failures.items[0].error.code, ERR_STOP_REFUSED);
    assert_int_equal(rig_job(rig, spared)->state, JOB_RUNNING);
    assert_int_equal(rig_job(rig, other)->state, JOB_ENDING);
}

static void a_hook_cannot_rerun_a_job_for_ever(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "execjob_epilogue", "a");
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    for (int runs = 0; runs < 21; runs++) {
        assert_int_equal(rig_job(rig, id)->state, JOB_RUNNING);
        struct hook_result result = result_for(rig, HOOK_EXECJOB_EPILOGUE, id, ENDING_ACCEPTED);
        result.edits.rerun = true;
        tell(rig, "n1", result);
        rig_end(rig, id, OUTCOME_COMPLETED);
    }
    assert_int_equal(rig_job(rig, id)->holds, HOLD_SYSTEM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(nodes_get_hooks_when_theirs_differ),
        RIG_TEST(a_rejected_start_is_tried_ever_more_rarely),
        RIG_TEST(a_job_whose_runjob_hook_keeps_failing_is_held),
        RIG_TEST(a_late_verdict_launches_nothing),
        RIG_TEST(a_script_waits_for_the_other_nodes),
        RIG_TEST(a_repeated_result_counts_once),
        RIG_TEST(a_cancel_does_not_wait_for_ever_for_preterm),
        RIG_TEST(preterm_spares_only_the_task_that_it_refuses),
        RIG_TEST(a_hook_cannot_rerun_a_job_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

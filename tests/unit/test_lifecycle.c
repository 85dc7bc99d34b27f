#include "rig.h"

static void a_start_time_is_kept_across_a_hold(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(1, 1, 0);
    request.job.begin = rig->now + 30;
    request.job.holds = HOLD_USER;
    int64_t id = rig_submit(rig, request);
    request = request_about(REQUEST_RELEASE, id);
    request.holds = HOLD_USER;
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_NONE);
    assert_int_equal(core_next_wake(rig->core), rig->now + 30);
    rig_wait(rig, 29);
    assert_int_equal(rig_look(rig, &as_one, id)->reason, REASON_BEGIN_TIME);
    rig_wait(rig, 1);
    assert_int_equal(rig_job(rig, id)->state, JOB_RUNNING);
}

static void cores_are_free_only_once_their_node_has_cleaned_up(void **state)
{
    struct rig *rig = *state;
    int64_t first = rig_submit(rig, request_for(4, 4, 0));
    int64_t second = rig_submit(rig, request_for(2, 4, 0));
    rig_report(rig, "n1", (struct part_status){first, 1, .outcome = OUTCOME_COMPLETED});
    assert_int_equal(rig_job(rig, first)->state, JOB_ENDING);
    assert_int_equal(rig->orders.items[0].steering.stop, OUTCOME_COMPLETED);
    assert_placed(rig, second, "");
    rig_report(rig, "n3", (struct part_status){first, 1, .outcome = OUTCOME_COMPLETED});
    assert_placed(rig, second, "n1:4 n3:4");
}

static void a_retry_gets_its_first_answer_until_the_key_expires(void **state)
{
    struct rig *rig = *state;
    int64_t ids[3];
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct request request = request_for(1, 1, 0);
        request.key = text_copy("same");
        ids[i] = rig_submit(rig, request);
        rig_wait(rig, RECEIPT_LIFE - 1);
    }
    assert_int_equal(ids[1], ids[0]);
    assert_int_equal(ids[2], ids[0] + 1);
}

static void a_late_report_does_not_touch_the_next_run(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    assert_int_equal(rig_do(rig, &as_one, REQUEST_REQUEUE, id), ERR_NONE);
    rig_end(rig, id, OUTCOME_REQUEUED);
    rig_report(rig, "n1", (struct part_status){id, 1, .outcome = OUTCOME_FAILED});
    assert_int_equal(rig->orders.items[0].kind, ORDER_FORGET);
    assert_int_equal(rig_job(rig, id)->state, JOB_RUNNING);
    assert_int_equal(rig_job(rig, id)->run.number, 2);
    assert_int_equal(rig_node(rig, "n1")->node.used_cpus, 1);
}

static void a_job_that_ended_before_its_cancel_keeps_its_result(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, id), ERR_NONE);
    assert_int_equal(rig_do(rig, &as_one, REQUEST_REQUEUE, id), ERR_JOB_STATE);
    rig_end(rig, id, OUTCOME_COMPLETED);
    assert_int_equal(rig_job(rig, id)->run.outcome, OUTCOME_COMPLETED);
}

static void a_forced_cancel_leaves_the_cores_taken_until_they_are_clean(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(1, 4, 0));
    struct request request = request_about(REQUEST_CANCEL, id);
    request.force = true;
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_NONE);
    assert_int_equal(rig_job(rig, id)->state, JOB_FINISHED);
    assert_int_equal(rig_node(rig, "n1")->node.used_cpus, 4);
    rig_report(rig, "n1", (struct part_status){id, 1, .outcome = OUTCOME_CANCELLED});
    assert_int_equal(rig_node(rig, "n1")->node.used_cpus, 0);
}

static void a_lost_launch_is_sent_again_unless_the_node_restarted(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    rig_hang_up(rig, "n1");
    rig_hello(rig, "n1", "first", NULL);
    assert_int_equal(rig->orders.items[0].kind, ORDER_LAUNCH);
    assert_int_equal(rig->orders.items[0].run, 1);
    rig_hello(rig, "n1", "first", &(struct part_status){id, 1});
    assert_int_equal(rig->orders.items[0].kind, ORDER_STEER);
    rig_hello(rig, "n1", "second", NULL);
    assert_int_equal(rig_job(rig, id)->earlier_runs.items[0].outcome, OUTCOME_NODE_FAILED);
    assert_int_equal(rig_job(rig, id)->run.number, 2);
}

static void a_job_that_keeps_losing_its_node_is_held(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    for (int run = 0; run < 5; run++)
        rig_end(rig, id, OUTCOME_NODE_FAILED);
    assert_int_equal(rig_job(rig, id)->state, JOB_PENDING);
    assert_int_equal(rig_job(rig, id)->holds, HOLD_SYSTEM);
}

static void only_owners_operators_and_managers_change_a_job(void **state)
{
    static const enum request_kind kinds[] = {
        REQUEST_HOLD,       REQUEST_RELEASE, REQUEST_ALTER,  REQUEST_SIGNAL,
        REQUEST_READ_FILES, REQUEST_REQUEUE, REQUEST_CANCEL,
    };
    struct rig *rig = *state;
    struct request request = request_for(1, 1, 0);
    request.job.command = text_copy("secret");
    request.job.owner.uid = as_two.uid;
    int64_t id = rig_submit(rig, request);
    assert_null(rig_look(rig, &as_two, id)->command);
    assert_string_equal(rig_look(rig, &as_one, id)->command, "secret");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_int_equal(rig_do(rig, &as_two, kinds[i], id), ERR_DENIED);
    assert_int_equal(rig_set(rig, CONFIG_SERVER, "", "operators", "tw@*,two@*ad"), ERR_NONE);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_int_equal(rig_do(rig, &as_two, kinds[i], id), ERR_NONE);
    assert_int_equal(rig_do(rig, &as_two, REQUEST_CLOSE, 0), ERR_DENIED);
}

static enum error_code alter_walltime(struct rig *rig, const struct identity *who, int64_t id,
                                      int64_t walltime)
{
    struct request request = request_about(REQUEST_ALTER, id);
    request.job.walltime = walltime;
    strings_add(&request.changed, "walltime");
    return rig_ask(rig, who, &request);
}

static void an_owner_may_only_shorten_a_running_job(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    assert_int_equal(alter_walltime(rig, &as_one, id, 60), ERR_NONE);
    assert_int_equal(rig->orders.items[0].steering.walltime, 60);
    assert_int_equal(alter_walltime(rig, &as_one, id, 61), ERR_DENIED);
    assert_int_equal(alter_walltime(rig, &as_one, id, 0), ERR_DENIED);
    assert_int_equal(alter_walltime(rig, &as_root, id, 61), ERR_NONE);
}

static void a_job_over_a_limit_is_refused_or_waits_for_it_to_rise(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(rig_set(rig, CONFIG_QUEUE, "workq", "resources_max.ncpus", "2"), ERR_NONE);
    struct request request = request_for(3, 1, 0);
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_OVER_LIMIT);
    request = request_for(3, 1, 0);
    request.wait_over_limit = true;
    assert_int_equal(rig_submit(rig, request), 1);
    assert_int_equal(rig_look(rig, &as_one, 1)->reason, REASON_SIZE_LIMIT);
    assert_int_equal(rig_set(rig, CONFIG_QUEUE, "workq", "resources_max.ncpus", NULL), ERR_NONE);
    assert_placed(rig, 1, "n1:3");
}

static void a_change_to_many_nodes_is_all_or_nothing(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n1,n9", "offline", "true"), ERR_UNKNOWN_NODE);
    assert_string_equal(rig->reply.object, "n9");
    assert_false(rig_node(rig, "n1")->node.offline);
}

static void only_the_owner_may_be_an_agent(void **state)
{
    struct rig *rig = *state;
    struct report hello = {.kind = REPORT_HELLO, .node = (char *)"n5"};
    rig_step(rig, (struct event){EVENT_REPORT, 0, 99, &as_one, .report = &hello});
    assert_int_equal(rig->orders.items[0].kind, ORDER_LEAVE);
    assert_null(rig_node(rig, "n5"));
}

static void history_lasts_thirty_days(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    rig_end(rig, id, OUTCOME_COMPLETED);
    rig_wait(rig, 30 * 86400 - 1);
    assert_int_equal(rig_look(rig, &as_one, id)->state, JOB_FINISHED);
    rig_wait(rig, 1);
    rig_do(rig, &as_one, REQUEST_LIST_JOBS, id);
    assert_int_equal(rig->reply.jobs.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_start_time_is_kept_across_a_hold),
        RIG_TEST(cores_are_free_only_once_their_node_has_cleaned_up),
        RIG_TEST(a_retry_gets_its_first_answer_until_the_key_expires),
        RIG_TEST(a_late_report_does_not_touch_the_next_run),
        RIG_TEST(a_job_that_ended_before_its_cancel_keeps_its_result),
        RIG_TEST(a_forced_cancel_leaves_the_cores_taken_until_they_are_clean),
        RIG_TEST(a_lost_launch_is_sent_again_unless_the_node_restarted),
        RIG_TEST(a_job_that_keeps_losing_its_node_is_held),
        RIG_TEST(only_owners_operators_and_managers_change_a_job),
        RIG_TEST(an_owner_may_only_shorten_a_running_job),
        RIG_TEST(a_job_over_a_limit_is_refused_or_waits_for_it_to_rise),
        RIG_TEST(a_change_to_many_nodes_is_all_or_nothing),
        RIG_TEST(only_the_owner_may_be_an_agent),
        RIG_TEST(history_lasts_thirty_days),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Carrying a preemption out: each method, its failures, and what becomes of the claim. */

#include "urgent.h"

static void a_suspended_job_resumes_with_its_time_given_back(void **state)
{
    struct rig *rig = *state;
    int64_t low = rig_submit(rig, request_lasting(4, 4, 1000));
    rig_wait(rig, 100);
    int64_t urgent = submit_urgent(rig, request_lasting(1, 4, 50));
    assert_int_equal(rig->orders.count, 4);
    assert_int_equal(rig_look(rig, &as_one, urgent)->reason, REASON_PREEMPTING);
    rig_report(rig, "n1", (struct part_status){low, 1, .yielded = 1});
    assert_jobs(rig, "Sq");
    obey(rig, low);
    assert_jobs(rig, "Sr");
    assert_int_equal(rig_look(rig, &as_one, low)->run.yielding.returns, rig->now + 50);
    assert_int_equal(rig_node(rig, "n2")->node.used_cpus, 0);
    rig_wait(rig, 30);
    rig_end(rig, urgent, OUTCOME_COMPLETED);
    assert_jobs(rig, "rf");
    assert_int_equal(run_elapsed(&rig_job(rig, low)->run, rig->now), 100);
    assert_int_equal(job_find(rig->core, low)->expected_end, rig->now + 900);
}

static void only_work_that_ends_in_time_uses_a_suspended_jobs_cores(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    int64_t low = rig_submit(rig, request_lasting(1, 4, 1000));
    int64_t urgent = submit_urgent(rig, request_lasting(1, 2, 100));
    obey(rig, low);
    rig_submit(rig, request_lasting(1, 1, 101));
    int64_t brief = rig_submit(rig, request_lasting(1, 1, 100));
    assert_jobs(rig, "Srqr");
    rig_end(rig, urgent, OUTCOME_COMPLETED);
    assert_jobs(rig, "Sfqr");
    rig_end(rig, brief, OUTCOME_COMPLETED);
    assert_jobs(rig, "rfqf");
}

static void a_lowered_job_is_restored_when_the_last_urgent_job_leaves(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "L");
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    int64_t first = submit_urgent(rig, request_for(1, 2, 0));
    obey(rig, low);
    int64_t second = submit_urgent(rig, request_for(1, 2, 0));
    int64_t third = submit_urgent(rig, request_for(1, 1, 0));
    assert_jobs(rig, "Lrrq");
    assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, third), ERR_NONE);
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_jobs(rig, "Lfrf");
    rig_end(rig, second, OUTCOME_COMPLETED);
    assert_jobs(rig, "rfff");
}

static void cores_that_were_lent_stay_taken_when_the_lender_ends(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "H");
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, request_for(1, 3, 0));
    assert_jobs(rig, "Hr");
    rig_end(rig, low, OUTCOME_COMPLETED);
    rig_submit(rig, request_for(1, 1, 0));
    rig_submit(rig, request_for(1, 1, 0));
    assert_jobs(rig, "frrq");
}

static void lowering_is_skipped_where_it_cannot_be_undone(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    cluster_node(&rig->core->cluster, "n1")->node.facts.abilities = 0;
    set_order(rig, "LS");
    rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, request_for(1, 1, 0));
    assert_jobs(rig, "Sq");
}

static void a_job_that_asked_for_no_memory_counts_at_its_use(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "LR");
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    rig_report(rig, "n1", (struct part_status){low, 1, .resident = 6 * GIB});
    submit_urgent(rig, request_for(1, 1, 3 * GIB));
    assert_jobs(rig, "eq");
}

static void no_other_job_gets_what_a_slow_victims_fellows_have_freed(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "R");
    int64_t quick = rig_submit(rig, request_for(1, 2, 0));
    int64_t slow = rig_submit(rig, request_for(1, 2, 0));
    rig_wait(rig, 10);
    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    rig_submit(rig, request_lasting(1, 1, 1));
    obey(rig, quick);
    assert_jobs(rig, "qeqq");
    obey(rig, slow);
    assert_jobs(rig, "qqrq");
    const struct incident *incident = rig_job(rig, slow)->incidents.items;
    assert_true(incident->job == urgent && incident->method == METHOD_REQUEUE &&
                incident->lost == 20);
    assert_int_equal(rig_job(rig, urgent)->incidents.count, 2);
    rig_end(rig, urgent, OUTCOME_COMPLETED);
    assert_jobs(rig, "rrfq");
}

static void each_method_that_fails_leads_to_the_next(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "SGCRD");
    assert_set(rig, CONFIG_SCHED, "", "checkpoint_action", "signal");
    assert_set(rig, CONFIG_SCHED, "", "preempt_timeout", "G=20,C=10");
    struct request request = request_for(1, 4, 0);
    request.job.rerunnable = false;
    int64_t low = rig_submit(rig, request);
    submit_urgent(rig, request_for(1, 4, 0));
    answer(rig, low, (struct part_status){.yield_fault = (char *)"no freezer"});
    assert_jobs(rig, "Gq");
    rig_wait(rig, 20);
    assert_jobs(rig, "Gq");
    rig_wait(rig, 1);
    assert_jobs(rig, "Cq");
    rig_wait(rig, 11);
    assert_jobs(rig, "eq");
    obey(rig, low);
    assert_jobs(rig, "fr");
    assert_int_equal(rig_job(rig, low)->run.outcome, OUTCOME_PREEMPTED);
}

static void a_checkpointed_job_is_requeued_though_not_rerunnable(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "C");
    assert_set(rig, CONFIG_SCHED, "", "checkpoint_action", "signal");
    struct request request = request_for(1, 4, 0);
    request.job.rerunnable = false;
    int64_t low = rig_submit(rig, request);
    submit_urgent(rig, request_for(1, 4, 0));
    answer(rig, low, (struct part_status){.checkpointed = true});
    obey(rig, low);
    assert_jobs(rig, "qr");
    assert_true(rig_job(rig, low)->earlier_runs.items[0].checkpointed);
}

static void a_job_that_dies_of_its_checkpoint_runs_again(void **state)
{
    struct rig *rig = *state;
    struct part_status status = {1, 1, .yielded = 1, .yield_fault = (char *)"it died"};
    only_one_node(rig);
    set_order(rig, "C");
    assert_set(rig, CONFIG_SCHED, "", "checkpoint_action", "signal");
    rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, request_for(1, 4, 0));
    rig_report(rig, "n1", status);
    status.outcome = OUTCOME_FAILED;
    rig_report(rig, "n1", status);
    assert_jobs(rig, "qr");
}

static void a_more_urgent_job_takes_over_a_claim(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "D");
    assert_created(rig, CONFIG_QUEUE, "middle",
                   "queue_type=execution preempt_tier=2 enabled=true started=true");
    assert_set(rig, CONFIG_QUEUE, "express", "preempt_tier", "2");
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    struct request request = request_for(1, 4, 0);
    request.job.queue = text_copy("middle");
    rig_submit(rig, request);
    submit_urgent(rig, request_for(1, 4, 0));
    obey(rig, low);
    assert_jobs(rig, "fqr");
}

static void a_filler_must_fit_beside_a_suspended_jobs_memory(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, request_lasting(1, 1, 100));
    answer(rig, low, (struct part_status){.resident = 7 * GIB});
    for (int64_t mem = 2; mem > 0; mem--) {
        struct request request = request_for(1, 1, mem * GIB);
        request.job.walltime = 10;
        rig_submit(rig, request);
    }
    assert_jobs(rig, "Srqr");
}

static void a_victim_with_no_next_method_is_left_for_another(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "S");
    rig_submit(rig, request_for(1, 2, 0));
    int64_t second = rig_submit(rig, request_for(1, 2, 0));
    submit_urgent(rig, request_for(1, 2, 0));
    assert_jobs(rig, "rSq");
    answer(rig, second, (struct part_status){.yield_fault = (char *)"no freezer"});
    assert_jobs(rig, "Srq");
}

static void a_claim_waits_for_a_failed_suspension_that_an_operator_tries_again(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "S");
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    answer(rig, low, (struct part_status){.yield_fault = (char *)"no freezer"});
    size_t incidents = rig_job(rig, urgent)->incidents.count;
    assert_int_equal(rig_do(rig, &as_root, REQUEST_SUSPEND, low), ERR_NONE);
    assert_in_range(rig_job(rig, urgent)->incidents.count, incidents, incidents + 1);
    obey(rig, low);
    assert_jobs(rig, "Sr");
}

static void victims_with_notice_are_spared_when_the_claim_goes(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "R");
    assert_set(rig, CONFIG_QUEUE, "workq", "preempt_grace", "60");
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    assert_jobs(rig, "Rq");
    assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, urgent), ERR_NONE);
    assert_jobs(rig, "rf");
    assert_int_equal(rig_node(rig, "n1")->node.tenants.count, 1);

    urgent = submit_urgent(rig, request_for(1, 4, 0));
    assert_set(rig, CONFIG_NODE, "n2", "offline", "false");
    assert_jobs(rig, "rfr");
    assert_placed(rig, urgent, "n2:4");

    submit_urgent(rig, request_for(1, 4, 0));
    answer(rig, low, (struct part_status){.outcome = OUTCOME_COMPLETED, .has_status = true});
    assert_jobs(rig, "qfrr");
}

static void a_job_that_ended_before_it_heard_keeps_its_result(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "R");
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, request_for(1, 4, 0));
    rig_end(rig, low, OUTCOME_COMPLETED);
    assert_jobs(rig, "fr");
    assert_int_equal(rig_job(rig, low)->run.outcome, OUTCOME_COMPLETED);
}

static void a_job_that_cannot_start_costs_one_set_of_victims(void **state)
{
    struct rig *rig = *state;
    set_order(rig, "R");
    for (int i = 0; i < 4; i++)
        rig_submit(rig, request_for(1, 4, 0));
    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    obey(rig, 1);
    for (int try = 0; try < 3; try++) {
        assert_jobs(rig, "qrrrr");
        answer(rig, urgent,
               (struct part_status){.outcome = OUTCOME_START_FAILED, .note = (char *)"no"});
    }
    assert_jobs(rig, "rrrrq");
    assert_int_equal(rig_job(rig, urgent)->holds, HOLD_SYSTEM);
    assert_string_equal(rig_job(rig, urgent)->held_by, "the server, after 3 failed starts: no");
}

static void a_victim_that_never_ends_is_given_up(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "D");
    rig_submit(rig, request_for(1, 2, 0));
    rig_submit(rig, request_for(1, 2, 0));
    submit_urgent(rig, request_for(1, 2, 0));
    rig_wait(rig, 309);
    assert_jobs(rig, "req");
    rig_wait(rig, 1);
    assert_jobs(rig, "eeq");
}

static void a_victim_deleted_by_force_is_still_waited_for(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "R");
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, request_for(1, 4, 0));
    struct request request = request_about(REQUEST_CANCEL, low);
    request.force = true;
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_jobs(rig, "fq");
    rig_report(rig, "n1", (struct part_status){low, 1, .outcome = OUTCOME_CANCELLED});
    assert_jobs(rig, "fr");
}

static void the_order_follows_the_time_left_and_young_jobs_are_exempt(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "R 50 S");
    assert_set(rig, CONFIG_QUEUE, "workq", "preempt_exempt_time", "10");
    int64_t low = rig_submit(rig, request_lasting(1, 4, 100));
    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    assert_jobs(rig, "rq");
    assert_int_equal(core_next_wake(rig->core), rig->now + 10);
    rig_wait(rig, 10);
    obey(rig, low);
    assert_jobs(rig, "qr");
    rig_end(rig, urgent, OUTCOME_COMPLETED);
    rig_wait(rig, 50);
    submit_urgent(rig, request_for(1, 4, 0));
    assert_jobs(rig, "Sfq");
}

static void what_a_suspension_released_is_counted_once(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "S");
    assert_set(rig, CONFIG_SERVER, "", "restrict_res_to_release_on_suspend", "mem");
    int64_t low = rig_submit(rig, request_for(1, 2, 8 * GIB));
    int64_t urgent = submit_urgent(rig, request_for(1, 1, 2 * GIB));
    obey(rig, low);
    rig_submit(rig, request_for(1, 1, GIB));
    assert_jobs(rig, "Srq");
    assert_set(rig, CONFIG_SERVER, "", "restrict_res_to_release_on_suspend", NULL);
    assert_int_equal(rig_node(rig, "n1")->node.used_mem, 2 * GIB);
    rig_end(rig, urgent, OUTCOME_COMPLETED);
    assert_jobs(rig, "rfq");
    assert_int_equal(rig_node(rig, "n1")->node.used_mem, 8 * GIB);
}

static void an_operators_suspension_frees_the_cores_until_it_is_lifted(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    int64_t first = rig_submit(rig, request_for(1, 4, 0));
    int64_t second = rig_submit(rig, request_for(1, 2, 0));
    assert_int_equal(rig_do(rig, &as_one, REQUEST_SUSPEND, first), ERR_DENIED);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_SUSPEND, first), ERR_NONE);
    assert_jobs(rig, "Sq");
    obey(rig, first);
    assert_jobs(rig, "Sr");
    assert_int_equal(rig_do(rig, &as_root, REQUEST_RESUME, first), ERR_NONE);
    rig_submit(rig, request_for(1, 2, 0));
    assert_jobs(rig, "Srq");
    rig_end(rig, second, OUTCOME_COMPLETED);
    assert_jobs(rig, "rfq");
}

static void a_suspension_for_maintenance_keeps_jobs_off_the_node(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    int64_t first = rig_submit(rig, request_for(1, 2, 0));
    struct request request = request_about(REQUEST_SUSPEND, first);
    request.keeper = KEEPER_MAINTENANCE;
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    rig_submit(rig, request_for(1, 1, 0));
    assert_int_equal(rig_do(rig, &as_root, REQUEST_RESUME, first), ERR_JOB_STATE);
    assert_jobs(rig, "Sq");
    request = request_about(REQUEST_RESUME, first);
    request.keeper = KEEPER_MAINTENANCE;
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_jobs(rig, "rr");
}

static void an_array_claims_only_within_its_cap(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "R");
    for (int i = 0; i < 4; i++)
        rig_submit(rig, request_for(1, 1, 0));
    struct request request = request_for(1, 1, 0);
    request.job.array_indices = text_copy("1-9");
    request.job.array_limit = 2;
    submit_urgent(rig, request);
    assert_jobs(rig, "rreeqqq");
}

static void a_suspended_task_leaves_its_arrays_cap(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(1, 1, 0);
    request.job.array_indices = text_copy("1-9");
    request.job.array_limit = 2;
    rig_submit(rig, request);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_SUSPEND, 2), ERR_NONE);
    assert_jobs(rig, "qSrr");
}

static void an_operators_task_joins_any_job(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    struct request request = request_for(1, 4, 0);
    request.job.suspendable = false;
    request.job.demand.exclusive = true;
    submit_urgent(rig, request);
    assert_set(rig, CONFIG_NODE, "n1", "offline", "true");
    request = request_for(1, 1, 0);
    request.job.intrudes = METHOD_SUSPEND;
    request.job.demand.chunks.items[0].host = text_copy("n1");
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_jobs(rig, "Hr");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        URGENT_TEST(a_suspended_job_resumes_with_its_time_given_back),
        URGENT_TEST(only_work_that_ends_in_time_uses_a_suspended_jobs_cores),
        URGENT_TEST(a_lowered_job_is_restored_when_the_last_urgent_job_leaves),
        URGENT_TEST(cores_that_were_lent_stay_taken_when_the_lender_ends),
        URGENT_TEST(lowering_is_skipped_where_it_cannot_be_undone),
        URGENT_TEST(a_job_that_asked_for_no_memory_counts_at_its_use),
        URGENT_TEST(no_other_job_gets_what_a_slow_victims_fellows_have_freed),
        URGENT_TEST(each_method_that_fails_leads_to_the_next),
        URGENT_TEST(a_checkpointed_job_is_requeued_though_not_rerunnable),
        URGENT_TEST(a_job_that_dies_of_its_checkpoint_runs_again),
        URGENT_TEST(a_more_urgent_job_takes_over_a_claim),
        URGENT_TEST(a_filler_must_fit_beside_a_suspended_jobs_memory),
        URGENT_TEST(a_victim_with_no_next_method_is_left_for_another),
        URGENT_TEST(a_claim_waits_for_a_failed_suspension_that_an_operator_tries_again),
        URGENT_TEST(victims_with_notice_are_spared_when_the_claim_goes),
        URGENT_TEST(a_job_that_ended_before_it_heard_keeps_its_result),
        URGENT_TEST(a_job_that_cannot_start_costs_one_set_of_victims),
        URGENT_TEST(a_victim_that_never_ends_is_given_up),
        URGENT_TEST(a_victim_deleted_by_force_is_still_waited_for),
        URGENT_TEST(the_order_follows_the_time_left_and_young_jobs_are_exempt),
        URGENT_TEST(what_a_suspension_released_is_counted_once),
        URGENT_TEST(an_operators_suspension_frees_the_cores_until_it_is_lifted),
        URGENT_TEST(a_suspension_for_maintenance_keeps_jobs_off_the_node),
        URGENT_TEST(an_array_claims_only_within_its_cap),
        URGENT_TEST(a_suspended_task_leaves_its_arrays_cap),
        URGENT_TEST(an_operators_task_joins_any_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

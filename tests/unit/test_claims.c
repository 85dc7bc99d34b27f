/* A claim while it waits: what makes it move, and what makes it go. */

#include <stdio.h>

#include "reserving.h"
#include "urgent.h"

static void give_notice_of_requeue(struct rig *rig)
{
    set_order(rig, "R");
    assert_set(rig, CONFIG_QUEUE, "workq", "preempt_grace", "120");
}

static void a_job_that_starts_before_its_victim_has_left_every_node_costs_no_more(void **state)
{
    struct rig *rig = *state;
    set_order(rig, "R");
    int64_t low = rig_submit(rig, request_for(4, 4, 0));
    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    rig_report(rig, "n2", (struct part_status){low, 1, .outcome = OUTCOME_PREEMPTED, .yielded = 1});
    assert_jobs(rig, "er");
    obey(rig, low);
    for (int try = 0; try < 3; try++) {
        assert_jobs(rig, "qr");
        answer(rig, urgent, (struct part_status){.outcome = OUTCOME_START_FAILED});
    }
    assert_jobs(rig, "rq");
    assert_int_equal(rig_job(rig, urgent)->holds, HOLD_SYSTEM);
}

static void a_claim_goes_once_its_job_would_run_into_a_reservation(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    give_notice_of_requeue(rig);
    rig_submit(rig, request_lasting(1, 4, 400));
    rig_reserve(rig, request_to_reserve(rig, 400, 3600, 1, 4));
    submit_urgent(rig, request_lasting(1, 4, 350));
    rig_wait(rig, 50);
    assert_jobs(rig, "Rq");
    rig_wait(rig, 5);
    assert_jobs(rig, "rq");
}

static void a_wide_claimant_takes_other_room_within_a_second(void **state)
{
    enum { WIDTH = 64, NODES = 2 * WIDTH + 1 };
    struct rig *rig = *state;
    assert_set(rig, CONFIG_NODE, "n1,n2,n3,n4", "offline", "true");
    for (int i = 0; i < NODES; i++) {
        char name[16];
        snprintf(name, sizeof name, "wide%d", i);
        struct report hello = {REPORT_HELLO, name, {4, GIB}};
        rig_step(rig, (struct event){EVENT_REPORT, 0, ++rig->links, &as_root, .report = &hello});
    }
    give_notice_of_requeue(rig);
    int64_t wide = submit_urgent(rig, request_for(WIDTH, 4, 0));
    int64_t narrow = submit_urgent(rig, request_for(1, 4, 0));
    rig_submit(rig, request_for(WIDTH, 4, 0));
    submit_urgent(rig, request_for(WIDTH, 4, 0));
    rig_end(rig, narrow, OUTCOME_COMPLETED);
    rig_end(rig, wide, OUTCOME_COMPLETED);
    rig_wait(rig, 1);
    assert_jobs(rig, "ffrr");
}

static void a_claim_does_not_wait_for_what_its_victim_left_on_a_node_long_ago(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_NODE, "n3,n4", "offline", "true");
    set_order(rig, "S");
    int64_t id = rig_submit(rig, request_for(2, 3, 0));
    struct request shrink = request_about(REQUEST_SHRINK, id);
    strings_add(&shrink.job.demand.excluded_hosts, "n2");
    assert_int_equal(rig_ask(rig, &as_root, &shrink), ERR_NONE);
    rig_wait(rig, 1000);
    struct request urgent = request_for(1, 4, 0);
    objects_add(&chunk_schema, &urgent.job.demand.chunks);
    urgent.job.demand.chunks.items[1].count = urgent.job.demand.chunks.items[1].cpus = 1;
    submit_urgent(rig, urgent);
    obey(rig, id);
    assert_jobs(rig, "Sr");
}

static void a_claimant_takes_the_cores_that_an_operator_frees(void **state)
{
    struct rig *rig = *state;
    give_notice_of_requeue(rig);
    int64_t equal = submit_urgent(rig, request_for(3, 4, 0));
    rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, request_for(1, 4, 0));
    assert_jobs(rig, "rRq");
    assert_int_equal(rig_do(rig, &as_root, REQUEST_SUSPEND, equal), ERR_NONE);
    obey(rig, equal);
    assert_jobs(rig, "Srr");
}

static void turning_preemption_off_spares_those_with_notice(void **state)
{
    struct rig *rig = *state;
    give_notice_of_requeue(rig);
    rig_submit(rig, request_for(4, 4, 0));
    submit_urgent(rig, request_for(1, 4, 0));
    assert_jobs(rig, "Rq");
    set_order(rig, "none");
    rig_wait(rig, 130);
    assert_jobs(rig, "rq");
}

static void time_spent_suspended_is_not_work_to_lose(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    int64_t idle = rig_submit(rig, request_for(1, 2, 4 * GIB));
    rig_wait(rig, 10);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_SUSPEND, idle), ERR_NONE);
    obey(rig, idle);
    rig_wait(rig, 10);
    rig_submit(rig, request_for(1, 2, 4 * GIB));
    rig_wait(rig, 5000);
    submit_urgent(rig, request_for(1, 1, 4 * GIB));
    assert_jobs(rig, "erq");
}

static void no_victim_is_delayed_into_a_reservation_that_needs_its_cores(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "LSR");
    rig_submit(rig, request_lasting(1, 4, 400));
    rig_reserve(rig, request_to_reserve(rig, 500, 3600, 1, 1));
    int64_t brief = submit_urgent(rig, request_lasting(1, 4, 100));
    assert_jobs(rig, "Lq");
    assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, brief), ERR_NONE);
    submit_urgent(rig, request_lasting(1, 4, 101));
    assert_jobs(rig, "efq");
}

static void a_victim_may_be_delayed_beside_a_reservation(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    rig_submit(rig, request_lasting(1, 2, 400));
    rig_reserve(rig, request_to_reserve(rig, 400, 3600, 1, 2));
    submit_urgent(rig, request_lasting(1, 4, 300));
    assert_jobs(rig, "Sq");
}

static void a_core_that_comes_free_spares_a_victim(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    give_notice_of_requeue(rig);
    for (int i = 0; i < 5; i++)
        rig_submit(rig, request_for(1, 1, 0));
    submit_urgent(rig, request_for(1, 2, 0));
    assert_jobs(rig, "rrRRqq");
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_jobs(rig, "frrRqq");
    rig_end(rig, 2, OUTCOME_COMPLETED);
    assert_jobs(rig, "ffrrqr");
}

static void graceful_notice_goes_to_the_job_that_ends_soonest(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "G");
    rig_submit(rig, request_lasting(1, 2, 20));
    rig_submit(rig, request_lasting(1, 2, 590));
    submit_urgent(rig, request_for(1, 2, 0));
    assert_jobs(rig, "Grq");
}

static void a_resumed_job_has_its_victims_yield_again(void **state)
{
    struct rig *rig = *state;
    int64_t low = rig_submit(rig, request_for(4, 4, 0));
    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    obey(rig, low);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_RESUME, low), ERR_JOB_STATE);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_SUSPEND, urgent), ERR_NONE);
    obey(rig, urgent);
    assert_jobs(rig, "rS");
    assert_int_equal(rig_do(rig, &as_root, REQUEST_RESUME, urgent), ERR_NONE);
    assert_jobs(rig, "SS");
    obey(rig, low);
    assert_jobs(rig, "Sr");
    rig_end(rig, urgent, OUTCOME_COMPLETED);
    assert_jobs(rig, "rf");
}

static void an_operators_task_does_not_become_the_displacer(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    obey(rig, low);
    struct request task = on_host("n1", request_for(1, 1, 0));
    task.job.intrudes = METHOD_SHARE;
    assert_int_equal(rig_ask(rig, &as_root, &task), ERR_NONE);
    assert_jobs(rig, "SHr");
    assert_int_equal(rig_job(rig, low)->run.yielding.job, urgent);
}

static void a_suspended_job_resumes_when_maintenance_ends(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    int64_t low = rig_submit(rig, request_for(1, 4, 0));
    assert_int_equal(rig_do(rig, &as_root, REQUEST_SUSPEND, low), ERR_NONE);
    obey(rig, low);
    rig_reserve(rig, request_maintenance(rig, 10, 100, "n1"));
    rig_wait(rig, 20);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_RESUME, low), ERR_NONE);
    assert_jobs(rig, "S");
    rig_wait(rig, 90);
    assert_jobs(rig, "r");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        URGENT_TEST(a_job_that_starts_before_its_victim_has_left_every_node_costs_no_more),
        URGENT_TEST(a_claim_goes_once_its_job_would_run_into_a_reservation),
        URGENT_TEST(a_wide_claimant_takes_other_room_within_a_second),
        URGENT_TEST(a_claim_does_not_wait_for_what_its_victim_left_on_a_node_long_ago),
        URGENT_TEST(a_claimant_takes_the_cores_that_an_operator_frees),
        URGENT_TEST(turning_preemption_off_spares_those_with_notice),
        URGENT_TEST(time_spent_suspended_is_not_work_to_lose),
        URGENT_TEST(no_victim_is_delayed_into_a_reservation_that_needs_its_cores),
        URGENT_TEST(a_victim_may_be_delayed_beside_a_reservation),
        URGENT_TEST(a_core_that_comes_free_spares_a_victim),
        URGENT_TEST(graceful_notice_goes_to_the_job_that_ends_soonest),
        URGENT_TEST(a_resumed_job_has_its_victims_yield_again),
        URGENT_TEST(an_operators_task_does_not_become_the_displacer),
        URGENT_TEST(a_suspended_job_resumes_when_maintenance_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

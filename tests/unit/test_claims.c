/* A claim while it waits: what makes it move, and what makes it go. */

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        URGENT_TEST(a_job_that_starts_before_its_victim_has_left_every_node_costs_no_more),
        URGENT_TEST(a_claim_goes_once_its_job_would_run_into_a_reservation),
        URGENT_TEST(a_claimant_takes_the_cores_that_an_operator_frees),
        URGENT_TEST(turning_preemption_off_spares_those_with_notice),
        URGENT_TEST(time_spent_suspended_is_not_work_to_lose),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

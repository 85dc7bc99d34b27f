/* Maintenance: what it overrides, what it leaves alone, and what it reports. */

#include "reserving.h"

static void test_it_takes_hosts_in_any_state(void **state)
{
    struct rig *rig = *state;
    int64_t job = rig_submit(rig, request_for(1, 2, 0));
    rig_hang_up(rig, "n2");
    assert_set(rig, CONFIG_NODE, "n3", "offline", "true");
    struct request request = request_maintenance(rig, 10, 100, "n1");
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_DENIED);
    assert_int_equal(rig_try_reserve(rig, request_maintenance(rig, 9, 9, "n[1-5]")),
                     ERR_UNKNOWN_NODE);
    assert_int_equal(rig_try_reserve(rig, request_maintenance(rig, 9, 9, "n1,n1")), ERR_EXISTS);
    int64_t id = rig_reserve(rig, request_maintenance(rig, 10, 100, "n[1-3]"));
    assert_reserved(rig, id, "n1:4 n2:4 n3:4");
    assert_int_equal(rig_unreserve(rig, &as_one, id), ERR_DENIED);
    rig_wait(rig, 10);
    assert_int_equal(rig_job(rig, job)->state, JOB_RUNNING);
    assert_placed(rig, rig_submit(rig, on_host("n1", request_lasting(1, 1, 1))), "");
    rig_wait(rig, 100);
    assert_null(rig_reservation(rig, id));
    assert_true(rig_node(rig, "n3")->node.offline);
}

static void test_test_jobs_share_no_core(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(1, 2, 0));
    int64_t id = rig_reserve(rig, request_maintenance(rig, 0, 100, "n1"));
    const char *expected[] = {"", "n1:2", ""};
    for (int64_t i = 0; i < 3; i++) {
        struct request request = inside(rig, id, request_lasting(1, 3 - i, 10));
        assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
        assert_placed(rig, rig->reply.job_id, expected[i]);
    }
}

static void test_it_displaces_whatever_it_overlaps(void **state)
{
    static const int64_t windows[][2] = {{50, 51}, {199, 50}, {120, 10}, {50, 500}};
    struct rig *rig = *state;
    int64_t pinned = rig_reserve(rig, on_host("n4", request_to_reserve(rig, 100, 100, 1, 4)));
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        int64_t id = rig_reserve(rig, request_maintenance(rig, windows[i][0], windows[i][1], "n4"));
        assert_int_equal(rig->reply.impact.reservations.count, 1);
        assert_reserved(rig, pinned, "n4:4!");
        assert_int_equal(rig_unreserve(rig, &as_root, id), ERR_NONE);
        assert_reserved(rig, pinned, "n4:4");
    }
    rig_reserve(rig, request_maintenance(rig, 50, 50, "n4"));
    rig_reserve(rig, request_maintenance(rig, 200, 50, "n4"));
    assert_reserved(rig, pinned, "n4:4");
    int64_t movable = rig_reserve(rig, request_to_reserve(rig, 100, 100, 2, 4));
    rig_reserve(rig, request_maintenance(rig, 150, 10, "n1"));
    assert_reserved(rig, movable, "n2:4 n3:4");
}

static void test_a_covered_reservations_jobs_run_only_clear_of_it(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_reserve(rig, on_host("n1", request_to_reserve(rig, 0, 1000, 1, 4)));
    rig_reserve(rig, request_maintenance(rig, 100, 100, "n1"));
    int64_t late = rig_submit(rig, inside(rig, id, request_lasting(1, 1, 101)));
    assert_placed(rig, rig_submit(rig, inside(rig, id, request_lasting(1, 1, 100))), "n1:1");
    assert_reason(rig, late, REASON_MAINTENANCE, "M2");
    rig_wait(rig, 100);
    assert_placed(rig, late, "");
    rig_wait(rig, 100);
    assert_reserved(rig, id, "n1:4");
    assert_placed(rig, late, "n1:1");
}

static void test_all_hosts_means_later_ones_too(void **state)
{
    struct rig *rig = *state;
    struct request request = request_maintenance(rig, 100, 100, NULL);
    strings_split(&request.reservation.except, "n3,n1,n2", ",");
    int64_t id = rig_reserve(rig, repeating(request, 1000, 2));
    rig_wait(rig, 200);
    int64_t job = rig_submit(rig, request_lasting(4, 4, 901));
    rig_hello(rig, "n5", "first", NULL);
    assert_reserved(rig, id, "n4:4 n5:4");
    assert_reason(rig, job, REASON_MAINTENANCE, "00:15:00");
    assert_int_equal(rig_unreserve(rig, &as_root, id), ERR_NONE);
    assert_placed(rig, job, "n1:4 n2:4 n3:4 n4:4");
}

static void test_jobs_shrink_to_fit(void **state)
{
    struct rig *rig = *state;
    rig_reserve(rig, request_maintenance(rig, 100, 100, NULL));
    rig_reserve(rig, request_maintenance(rig, 50, 10, "n1"));
    struct request request = request_lasting(1, 4, 1000);
    request.job.min_walltime = 20;
    int64_t job = rig_submit(rig, request);
    assert_placed(rig, job, "n2:4");
    assert_int_equal(rig_job(rig, job)->walltime, 100);
}

static void test_each_way_with_running_jobs(void **state)
{
    struct rig *rig = *state;
    int64_t jobs[4];
    for (enum overlap way = OVERLAP_LEAVE; way <= OVERLAP_REQUEUE_NOW; way++) {
        const char *host = rig->core->cluster.nodes.items[way]->node.name;
        struct request request = on_host(host, request_lasting(1, 1, 500));
        request.job.rerunnable = true;
        jobs[way] = rig_submit(rig, request);
        request = on_host(host, request_lasting(1, 1, 500));
        request.job.rerunnable = false;
        rig_submit(rig, request);
        request = request_maintenance(rig, 100, 100, host);
        request.reservation.running = way;
        rig_reserve(rig, request);
        assert_int_equal(rig->reply.impact.jobs.count, 2);
        assert_int_equal(rig_job(rig, jobs[way])->run.requeue, way == OVERLAP_REQUEUE_NOW);
    }
    rig_wait(rig, 100);
    assert_int_equal(rig_job(rig, jobs[OVERLAP_REQUEUE])->run.outcome, OUTCOME_REQUEUED);
    assert_int_equal(rig_job(rig, jobs[OVERLAP_PREEMPT])->run.yielding.eviction, METHOD_REQUEUE);
    assert_int_equal(rig_job(rig, jobs[OVERLAP_LEAVE])->state, JOB_RUNNING);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_int_equal(rig_job(rig, jobs[i] + 1)->state, JOB_RUNNING);
}

static void test_deleting_it_withdraws_its_notices(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_QUEUE, "workq", "preempt_grace", "60");
    struct request request = request_for(1, 1, 0);
    request.job.rerunnable = true;
    int64_t job = rig_submit(rig, request);
    request = request_maintenance(rig, 0, 100, "n1");
    request.reservation.running = OVERLAP_PREEMPT;
    int64_t id = rig_reserve(rig, request);
    assert_in_range(rig_job(rig, job)->run.yielding.deadline, rig->now + 60, rig->now + 61);
    assert_int_equal(rig_unreserve(rig, &as_root, id), ERR_NONE);
    rig_wait(rig, 100);
    assert_int_equal(rig_job(rig, job)->state, JOB_RUNNING);
}

static void test_a_dry_run_counts_the_cost(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, on_host("n1", request_lasting(1, 4, 40)));
    int64_t hit = rig_submit(rig, on_host("n2", request_lasting(1, 3, 300)));
    int64_t id = rig_reserve(rig, on_host("n1", request_to_reserve(rig, 150, 50, 1, 1)));
    rig_reserve(rig, on_host("n1", request_to_reserve(rig, 399, 50, 1, 1)));
    struct request request = request_maintenance(rig, 100, 100, "n[1-2]");
    request.dry_run = true;
    assert_int_equal(rig_try_reserve(rig, request), ERR_NONE);
    const struct impact *impact = &rig->reply.impact;
    assert_int_equal(impact->jobs.count, 1);
    assert_int_equal(impact->jobs.items[0].id, hit);
    assert_int_equal(impact->reservations.count, 1);
    assert_int_equal(impact->idle, 4 * 60 + 1 * 100);
    assert_int_equal(impact->clear_start, rig->now + 449);
    assert_reserved(rig, id, "n1:1");
    assert_int_equal(rig->core->cluster.settings.last_reservation, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_it_takes_hosts_in_any_state),
        RIG_TEST(test_test_jobs_share_no_core),
        RIG_TEST(test_it_displaces_whatever_it_overlaps),
        RIG_TEST(test_a_covered_reservations_jobs_run_only_clear_of_it),
        RIG_TEST(test_all_hosts_means_later_ones_too),
        RIG_TEST(test_jobs_shrink_to_fit),
        RIG_TEST(test_each_way_with_running_jobs),
        RIG_TEST(test_deleting_it_withdraws_its_notices),
        RIG_TEST(test_a_dry_run_counts_the_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

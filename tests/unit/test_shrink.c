/* What a job gives back with its nodes: room under limits and in pools, and further usage. */

#include "account_rig.h"

/* One chunk on each of three nodes. */
static struct request wide_request(void)
{
    struct request request = request_for(3, 2, 0);
    request.job.demand.per_node = 1;
    return request;
}

static void give_up_last(struct rig *rig, int64_t id)
{
    const struct parts *parts = &rig_job(rig, id)->run.parts;
    struct request request = request_about(REQUEST_SHRINK, id);
    strings_add(&request.job.demand.excluded_hosts, parts->items[parts->count - 1].node);
    assert_int_equal(rig_ask(rig, &as_ada, &request), ERR_NONE);
}

static void assert_makes_room_under(struct rig *rig, const char *setting)
{
    assert_changed(rig, "create account a; create account a/ada");
    assert_changed(rig, setting);
    int64_t wide = rig_submit_as(rig, &as_ada, wide_request());
    int64_t first = rig_submit_as(rig, &as_ada, request_for(1, 2, 0));
    int64_t second = rig_submit_as(rig, &as_ada, request_for(1, 2, 0));
    assert_true(rig_runs(rig, wide) && !rig_runs(rig, first));
    give_up_last(rig, wide);
    assert_true(rig_runs(rig, first));
    assert_false(rig_runs(rig, second));
    assert_null(recount_limits(rig->core));
}

static void it_makes_room_under_a_limit(void **state)
{
    assert_makes_room_under(*state, "set account a grp_tres.ncpus=6");
}

static void it_makes_room_in_a_pool(void **state)
{
    assert_makes_room_under(*state, "set queue workq resources_available.ncpus=6");
}

static void a_licence_of_the_whole_job_is_kept(void **state)
{
    struct rig *rig = *state;
    int64_t ids[2];
    assert_changed(rig, "create resource lic type=long flag=q");
    assert_changed(rig, "set server resources_available.lic=1");
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct request request = i ? request_for(1, 1, 0) : wide_request();
        resources_ask(&request.job.demand.resources, "lic", "1");
        ids[i] = rig_submit_as(rig, &as_ada, request);
    }
    give_up_last(rig, ids[0]);
    assert_false(rig_runs(rig, ids[1]));
    rig_end(rig, ids[0], OUTCOME_COMPLETED);
    assert_true(rig_runs(rig, ids[1]));
}

static void each_phase_is_charged_at_its_own_size(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "create account a; create account a/ada");
    assert_changed(rig, "set sched fairshare_half_life=0");
    int64_t id = rig_submit_as(rig, &as_ada, wide_request());
    rig_wait(rig, 100);
    rig_hang_up(rig, rig_job(rig, id)->run.parts.items[2].node);
    give_up_last(rig, id);
    rig_wait(rig, 1000);
    assert_true(rig_runs(rig, id));
    rig_end(rig, id, OUTCOME_COMPLETED);
    assert_int_equal(rig_account(rig, "a")->fair_share.raw_usage, 6 * 100 + 4 * 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(it_makes_room_under_a_limit),
        RIG_TEST(it_makes_room_in_a_pool),
        RIG_TEST(a_licence_of_the_whole_job_is_kept),
        RIG_TEST(each_phase_is_charged_at_its_own_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

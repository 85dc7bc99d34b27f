/* Silent nodes, fences and clocks, through the core on a fake clock. */

#include "../recount.h"
#include "core/silence.h"
#include "core/tenants.h"
#include "reserving.h"
#include "watched.h"

static int set_up(void **state)
{
    urgent_set_up(state);
    set_server(*state, "node_timeout", "6");
    set_server(*state, "node_fail_requeue", "20");
    pass(*state, 1, "");
    return 0;
}

static enum fencing fencing_of(const struct rig *rig, const char *node)
{
    return rig_node(rig, node)->node.seen.fencing;
}

static void fenced(struct rig *rig, const char *node, const char *fault)
{
    rig_step(rig, (struct event){EVENT_FENCED, .node = node, .fault = fault});
}

static void set_date(struct rig *rig, int64_t jump)
{
    rig->now += jump;
    rig_step(rig, (struct event){EVENT_TICK, .jump = jump});
}

static void a_silent_node_goes_down_and_later_loses_its_jobs(void **state)
{
    struct rig *rig = *state;
    struct request once = request_for(1, 2, 0);
    once.job.rerunnable = false;
    rig_submit(rig, request_for(1, 2, 0));
    rig_submit(rig, once);
    pass(rig, 50, "");
    tell(rig, "n1", (struct part_status){1, 1, .usage.user_ms = 777});
    pass(rig, 6, "n1");
    assert_true(rig_node(rig, "n1")->node.connected);
    pass(rig, 1, "n1");
    assert_false(rig_node(rig, "n1")->node.connected);
    assert_non_null(order_of_kind(rig, ORDER_HANG_UP));
    pass(rig, 13, "n1");
    assert_placed(rig, 1, "n1:2");

    pass(rig, 1, "n1");
    assert_jobs(rig, "rf");
    assert_placed(rig, 1, "n2:2");
    assert_int_equal(rig_job(rig, 2)->run.outcome, OUTCOME_NODE_FAILED);
    const struct run *lost = rig_job(rig, 1)->earlier_runs.items;
    assert_int_equal(run_usage(lost).user_ms, 777);
    assert_int_equal(run_elapsed(lost, rig->now), 50);
}

static void a_node_that_returns_in_time_keeps_its_jobs(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(1, 4, 0));
    for (int i = 0; i < 3; i++) {
        pass(rig, 19, "n1");
        rig_hello(rig, "n1", "first", &(struct part_status){1, 1});
        assert_int_equal(order_of_kind(rig, ORDER_STEER)->steering.stop, OUTCOME_NONE);
    }
    set_server(rig, "node_fail_requeue", "0");
    pass(rig, 1000, "n1");
    assert_placed(rig, 1, "n1:4");
}

static void a_superseded_run_is_killed_and_keeps_its_room_until_it_ends(void **state)
{
    struct rig *rig = *state;
    struct part_status old = {1, 1};
    rig_submit(rig, request_for(1, 4, 0));
    pass(rig, 20, "n1");
    spans_add_run(&old.slots, 0, 4);
    rig_hello(rig, "n1", "first", &old);
    assert_int_equal(order_of_kind(rig, ORDER_STEER)->run, 1);
    assert_int_equal(order_of_kind(rig, ORDER_STEER)->steering.stop, OUTCOME_NODE_FAILED);
    assert_int_equal(rig_node(rig, "n1")->free_cpus, 0);
    tell(rig, "n1", (struct part_status){1, 1, .outcome = OUTCOME_COMPLETED});
    assert_int_equal(rig_node(rig, "n1")->free_cpus, 4);
    assert_jobs(rig, "r");
    assert_int_equal(rig_job(rig, 1)->run.number, 2);
    VEC_FREE(&old.slots);
}

static void time_counts_only_in_ticks_and_while_most_nodes_answer(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(1, 4, 0));
    rig_wait(rig, 5000);
    set_date(rig, 5000);
    pass(rig, 1, "n1");
    assert_true(rig_node(rig, "n1")->node.connected);
    pass(rig, 500, "n1 n2 n3");
    assert_true(rig->core->cluster.settings.nodes.mostly_silent);
    rig_hello(rig, "n3", "first", NULL);
    pass(rig, 20, "n1 n2");
    assert_placed(rig, 1, "n1:4");
    pass(rig, 1, "n1 n2");
    assert_placed(rig, 1, "n3:4");
}

static void one_of_two_nodes_is_not_most_but_both_are(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_NODE, "n3,n4", "offline", "true");
    rig_hang_up(rig, "n3");
    rig_hang_up(rig, "n4");
    rig_submit(rig, request_for(1, 4, 0));
    rig_hang_up(rig, "n1");
    pass(rig, 21, "");
    assert_placed(rig, 1, "n2:4");
    rig_hang_up(rig, "n2");
    pass(rig, 100, "");
    assert_placed(rig, 1, "n2:4");
}

static void nodes_that_were_taken_out_do_not_pause_the_count(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(1, 4, 0));
    assert_set(rig, CONFIG_NODE, "n2,n3", "offline", "true");
    assert_created(rig, CONFIG_NODE, "n5", "");
    pass(rig, 20, "n1 n2 n3");
    assert_placed(rig, 1, "n4:4");
}

static void a_wide_job_frees_its_licence_once_its_live_nodes_have_cleaned_up(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "licence", "type=long flag=q");
    set_server(rig, "resources_available.licence", "1");
    set_server(rig, "max_run", "[o:PBS_ALL=1]");
    for (int i = 0; i < 2; i++) {
        struct request request = request_for(2, 4, 0);
        request.job.rerunnable = false;
        *VEC_ADD(&request.job.demand.resources) =
            (struct resource){text_copy("licence"), .text = text_copy("1")};
        rig_submit(rig, request);
    }
    pass(rig, 20, "n2");
    assert_jobs(rig, "eq");
    assert_int_equal(order_of_kind(rig, ORDER_STEER)->steering.stop, OUTCOME_NODE_FAILED);
    tell(rig, "n1", (struct part_status){1, 1, .outcome = OUTCOME_NODE_FAILED});
    assert_jobs(rig, "fr");
    assert_null(recount_limits(rig->core));
}

static void a_tolerant_job_outlives_any_node_but_its_first(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(4, 4, 0);
    request.job.outlives_nodes = true;
    rig_submit(rig, request);
    pass(rig, 20, "n2");
    rig_hello(rig, "n3", "second", NULL);
    rig_hello(rig, "n2", "first", &(struct part_status){1, 1});
    assert_int_equal(order_of_kind(rig, ORDER_STEER)->steering.stop, OUTCOME_NODE_FAILED);
    tell(rig, "n2", (struct part_status){1, 1, .outcome = OUTCOME_NODE_FAILED});
    assert_jobs(rig, "r");
    assert_int_equal(rig->core->cluster.free_cpus, 8);
    pass(rig, 21, "n1");
    assert_jobs(rig, "e");
}

static void a_cancelled_job_on_a_lost_node_ends_as_cancelled(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(1, 4, 0));
    pass(rig, 10, "n1");
    assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, 1), ERR_NONE);
    pass(rig, 10, "n1");
    assert_jobs(rig, "f");
    assert_int_equal(rig_job(rig, 1)->run.outcome, OUTCOME_CANCELLED);
    /* What is left of it stages nothing out. */
    rig_hello(rig, "n1", "first", &(struct part_status){1, 1});
    assert_int_equal(order_of_kind(rig, ORDER_STEER)->steering.stop, OUTCOME_NODE_FAILED);
}

static void a_victim_goes_on_when_its_displacer_loses_another_node(void **state)
{
    struct rig *rig = *state;
    struct request urgent = request_for(4, 4, 0);
    set_order(rig, "S");
    rig_submit(rig, request_for(1, 4, 0));
    rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, urgent);
    obey(rig, 1);
    obey(rig, 2);
    assert_jobs(rig, "SSr");
    pass(rig, 21, "n1");
    for (const char *const *node = (const char *[]){"n2", "n3", "n4", NULL}; *node; node++)
        tell(rig, *node, (struct part_status){3, 1, .outcome = OUTCOME_NODE_FAILED});
    assert_jobs(rig, "rrq");
    assert_int_equal(rig_job(rig, 1)->run.number, 2);
    assert_int_equal(rig_job(rig, 2)->run.number, 1);
}

static void a_claim_on_a_lost_node_moves_to_another(void **state)
{
    struct rig *rig = *state;
    set_order(rig, "R");
    for (int i = 0; i < 4; i++)
        rig_submit(rig, request_for(1, 4, 0));
    submit_urgent(rig, request_for(1, 4, 0));
    char *lost = text_copy(rig_job(rig, 5)->claim.parts.items[0].node);
    pass(rig, 20, lost);
    const struct claim *claim = &rig_job(rig, 5)->claim;
    assert_string_not_equal(claim->parts.items[0].node, lost);
    assert_int_equal(rig_node(rig, lost)->node.tenants.count, 0);
    obey(rig, claim->victims.items[0].job);
    assert_int_equal(rig_job(rig, 5)->state, JOB_RUNNING);
    free(lost);
}

static void a_reservation_replaces_a_silent_node(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_reserve(rig, request_to_reserve(rig, 500, 500, 1, 4));
    char *lost = text_copy(rig_reservation(rig, id)->parts.items[0].node);
    pass(rig, 7, lost);
    assert_string_not_equal(rig_reservation(rig, id)->parts.items[0].node, lost);
    free(lost);
}

static void jobs_wait_for_the_fence(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(rig_set(rig, CONFIG_SERVER, "", "node_fence_program", "off"), ERR_BAD_VALUE);
    set_server(rig, "node_fence_program", "/off");
    rig_submit(rig, request_for(1, 4, 0));
    pass(rig, 40, "n1 n4");
    assert_int_equal(fencing_of(rig, "n1"), FENCING_UNDER_WAY);
    assert_int_equal(fencing_of(rig, "n4"), FENCING_NONE);
    assert_placed(rig, 1, "n1:4");
    fenced(rig, "n1", NULL);
    assert_placed(rig, 1, "n2:4");
}

static void a_failed_fence_is_tried_again_only_if_it_is_required(void **state)
{
    struct rig *rig = *state;
    set_server(rig, "node_fence_program", "/off");
    set_server(rig, "node_fence_required", "true");
    rig_submit(rig, request_for(1, 4, 0));
    pass(rig, 20, "n1");
    fenced(rig, "n1", "no route");
    pass(rig, 29, "n1");
    assert_int_equal(fencing_of(rig, "n1"), FENCING_FAILED);
    pass(rig, 1, "n1");
    fenced(rig, "n1", "no route");
    assert_placed(rig, 1, "n1:4");
    set_server(rig, "node_fence_required", NULL);
    pass(rig, 1, "n1");
    assert_placed(rig, 1, "n2:4");
    assert_non_null(strstr(rig_job(rig, 1)->earlier_runs.items[0].note, "could not be fenced"));
}

static void a_node_that_returns_during_its_fence_gets_no_work(void **state)
{
    struct rig *rig = *state;
    set_server(rig, "node_fence_program", "/off");
    only_one_node(rig);
    rig_submit(rig, request_for(1, 2, 0));
    pass(rig, 20, "n1");
    rig_hello(rig, "n1", "first", &(struct part_status){1, 1});
    rig_submit(rig, request_for(1, 2, 0));
    assert_jobs(rig, "rq");
    fenced(rig, "n1", "no route");
    assert_jobs(rig, "rr");
}

static void the_task_that_reboots_a_node_does_not_get_it_fenced(void **state)
{
    struct rig *rig = *state;
    struct request request = request_about(REQUEST_ROLL, 0);
    set_server(rig, "node_fence_program", "/off");
    VEC_ADD(&request.roll.turns)->node = text_copy("n1");
    request.roll.at_once = 1;
    request.roll.duration = 600;
    request.roll.has_command = request.roll.reboot = true;
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    pass(rig, 30, "n1");
    assert_int_equal(fencing_of(rig, "n1"), FENCING_NONE);
    assert_int_equal(rig->core->rolls.items[0].turns.items[0].state, TURN_BOOTING);
    set_date(rig, 5000);
    rig_hello(rig, "n1", "second", NULL);
    assert_int_equal(rig->core->rolls.items[0].turns.items[0].state, TURN_DONE);
}

static void a_nodes_dates_are_not_taken(void **state)
{
    struct rig *rig = *state;
    int64_t began = rig->now;
    struct part_status status = {1, 1, .started = rig->now + 9999, .began_ms = steady_ms + 10000};
    rig_submit(rig, request_for(1, 4, 0));
    pass(rig, 500, "");
    status.outcome = OUTCOME_COMPLETED;
    status.ended = 12345;
    status.lasted_ms = 100400;
    tell(rig, "n1", status);
    assert_in_range(rig_job(rig, 1)->run.started, began + 9, began + 10);
    assert_int_equal(run_elapsed(&rig_job(rig, 1)->run, rig->now), 100);
}

static void setting_the_date_changes_no_walltime_and_no_grace(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "R");
    assert_set(rig, CONFIG_QUEUE, "workq", "preempt_grace", "60");
    rig_submit(rig, request_lasting(1, 4, 1000));
    pass(rig, 10, "");
    submit_urgent(rig, request_for(1, 4, 0));
    for (const int64_t *jump = (const int64_t[]){90000, -200000, 0}; *jump; jump++) {
        set_date(rig, *jump);
        pass(rig, 30, "");
        assert_jobs(rig, "Rq");
    }
    assert_int_equal(run_elapsed(&rig_job(rig, 1)->run, rig->now), 70);
    pass(rig, 1, "");
    assert_jobs(rig, "eq");
}

static void a_new_server_with_another_date_learns_a_runs_age(void **state)
{
    struct rig *rig = *state;
    struct part_status status = {1, 1, .began_ms = steady_ms};
    struct report hello = {REPORT_HELLO, (char *)"n1", rig_node(rig, "n2")->node.facts,
                           .parts = {&status, 1}};
    rig_submit(rig, request_for(1, 4, 0));
    pass(rig, 100, "");
    rig_hang_up(rig, "n1");
    ((struct live_node *)rig_node(rig, "n1"))->newest_link = 0;
    rig->now -= 7200;
    hello.vitals.clock_ms = steady_ms;
    rig_step(rig, (struct event){EVENT_REPORT, 0, ++rig->links, &as_root, .report = &hello});
    assert_in_range(run_elapsed(&rig_job(rig, 1)->run, rig->now), 100, 101);
}

/* As a server that has just loaded the store sees them. */
static void forget_sightings(struct rig *rig, bool restored)
{
    rig->core->cluster.settings.started = rig->now;
    rig->core->awaits_agents = restored;
    VEC_EACH (each, &rig->core->cluster.nodes) {
        struct node *node = &(*each)->node;
        rig_hang_up(rig, node->name);
        node->seen = (struct sighting){0};
        (*each)->newest_link = 0;
        if (restored)
            text_set(&node->facts.incarnation, NULL);
    }
}

static void a_new_leader_gives_every_node_time_to_find_it(void **state)
{
    struct rig *rig = *state;
    set_server(rig, "node_fail_requeue", "-1");
    rig_submit(rig, request_for(1, 4, 0));
    forget_sightings(rig, false);
    rig_hello(rig, "n2", "first", NULL);
    rig_hello(rig, "n3", "first", NULL);
    pass(rig, 5, "");
    assert_placed(rig, 1, "n1:4");
    pass(rig, 1, "");
    assert_placed(rig, 1, "n2:4");
}

static void a_leader_whose_date_is_ahead_still_knows_a_retry(void **state)
{
    struct rig *rig = *state;
    for (int i = 0; i < 2; i++) {
        struct request request = request_for(1, 1, 0);
        request.key = text_copy("same");
        assert_int_equal(rig_submit(rig, request), 1);
        rig->core->cluster.settings.started = rig->now += 7200;
        pass(rig, RETRY_LIMIT, "");
    }
}

static void after_a_restore_nothing_starts_until_the_agents_have_reported(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(1, 4, 0));
    forget_sightings(rig, true);
    rig_hello(rig, "n2", "first", &(struct part_status){1, 2});
    rig_hello(rig, "n1", "first", NULL);
    rig_hello(rig, "n3", "first", &(struct part_status){77, 1});
    pass(rig, 9, "");
    assert_int_equal(rig_job(rig, 1)->state, JOB_PENDING);
    pass(rig, 1, "");
    assert_int_equal(rig_job(rig, 1)->state, JOB_RUNNING);
    assert_int_equal(rig_job(rig, 1)->run.number, 3);
    assert_int_equal(rig_submit(rig, request_for(1, 1, 0)), 78);
    assert_false(node_is_awaited(&rig_node(rig, "n4")->node));

    /* Only a node's first word counts, and only so far. */
    rig_hello(rig, "n4", "first", &(struct part_status){90, 1});
    rig_hello(rig, "n4", "second", &(struct part_status){500, 1});
    rig_hello(rig, "n5", "first", &(struct part_status){UINT32_MAX, 1});
    assert_int_equal(rig_submit(rig, request_for(1, 1, 0)), 91);
}

int main(void)
{
#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, rig_tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_silent_node_goes_down_and_later_loses_its_jobs),
        TEST(a_node_that_returns_in_time_keeps_its_jobs),
        TEST(a_superseded_run_is_killed_and_keeps_its_room_until_it_ends),
        TEST(time_counts_only_in_ticks_and_while_most_nodes_answer),
        TEST(one_of_two_nodes_is_not_most_but_both_are),
        TEST(nodes_that_were_taken_out_do_not_pause_the_count),
        TEST(a_wide_job_frees_its_licence_once_its_live_nodes_have_cleaned_up),
        TEST(a_tolerant_job_outlives_any_node_but_its_first),
        TEST(a_cancelled_job_on_a_lost_node_ends_as_cancelled),
        TEST(a_victim_goes_on_when_its_displacer_loses_another_node),
        TEST(a_claim_on_a_lost_node_moves_to_another),
        TEST(a_reservation_replaces_a_silent_node),
        TEST(jobs_wait_for_the_fence),
        TEST(a_failed_fence_is_tried_again_only_if_it_is_required),
        TEST(a_node_that_returns_during_its_fence_gets_no_work),
        TEST(the_task_that_reboots_a_node_does_not_get_it_fenced),
        TEST(a_nodes_dates_are_not_taken),
        TEST(setting_the_date_changes_no_walltime_and_no_grace),
        TEST(a_new_server_with_another_date_learns_a_runs_age),
        TEST(a_new_leader_gives_every_node_time_to_find_it),
        TEST(a_leader_whose_date_is_ahead_still_knows_a_retry),
        TEST(after_a_restore_nothing_starts_until_the_agents_have_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Ordinary reservations: confirming them, what they keep from other jobs, and their own jobs. */

#include "reserving.h"

#define ENDLESS 0

static void test_two_times_give_the_third(void **state)
{
    struct rig *rig = *state;
    struct request request = request_to_reserve(rig, 0, 100, 1, 1);
    request.reservation.start = 0;
    request.reservation.end = rig->now + 300;
    assert_int_equal(rig_reservation(rig, rig_reserve(rig, request))->start, rig->now + 200);
    assert_int_equal(rig_try_reserve(rig, request_to_reserve(rig, 100, 0, 1, 1)), ERR_BAD_TIME);
    assert_int_equal(rig_try_reserve(rig, request_to_reserve(rig, -10, 100, 1, 1)), ERR_BAD_TIME);
    request = request_to_reserve(rig, 100, 0, 1, 1);
    request.reservation.end = rig->now + 50;
    assert_int_equal(rig_try_reserve(rig, request), ERR_BAD_TIME);
}

static void test_no_core_is_reserved_twice(void **state)
{
    struct rig *rig = *state;
    rig_reserve(rig, repeating(request_to_reserve(rig, 100, 100, 4, 4), 1000, 3));
    assert_int_equal(rig_try_reserve(rig, request_to_reserve(rig, 2199, 5, 1, 1)), ERR_NO_ROOM);
    assert_int_equal(rig_try_reserve(rig, repeating(request_to_reserve(rig, 500, 5, 1, 1), 650, 2)),
                     ERR_NO_ROOM);
    rig_reserve(rig, repeating(request_to_reserve(rig, 200, 900, 4, 4), 1000, 3));
}

static void test_outside_jobs_must_end_in_time(void **state)
{
    struct rig *rig = *state;
    rig_reserve(rig, request_to_reserve(rig, 100, 100, 4, 4));
    int64_t late = rig_submit(rig, request_lasting(1, 1, 101));
    struct request guessing = request_lasting(1, 1, 500);
    guessing.job.soft_walltime = 10;
    assert_int_equal(rig_ask(rig, &as_root, &guessing), ERR_NONE);
    assert_placed(rig, rig->reply.job_id, "");
    assert_placed(rig, late, "");
    assert_placed(rig, rig_submit(rig, request_lasting(1, 1, 100)), "n1:1");
    assert_reason(rig, late, REASON_RESERVED,
                  "R1, which starts at 1970-01-12T13:48:20Z; the longest walltime that would run "
                  "now is 00:01:40");
    rig_wait(rig, 40);
    assert_reason(rig, late, REASON_RESERVED, "00:01:00");
    rig_wait(rig, 159);
    assert_placed(rig, late, "");
    assert_int_equal(core_next_wake(rig->core), rig->now + 1);
    rig_wait(rig, 1);
    assert_placed(rig, late, "n1:1");
}

static void test_a_job_that_ends_first_leaves_its_cores_to_the_reservation(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, on_host("n1", request_lasting(1, 2, 50)));
    rig_reserve(rig, on_host("n1", request_to_reserve(rig, 100, 100, 1, 2)));
    assert_placed(rig, rig_submit(rig, on_host("n1", request_lasting(1, 2, ENDLESS))), "n1:2");
    assert_int_equal(rig_try_reserve(rig, on_host("n1", request_to_reserve(rig, 150, 9, 1, 1))),
                     ERR_NO_ROOM);
}

static void test_endless_jobs_block_only_outside(void **state)
{
    struct rig *rig = *state;
    struct request whole = on_host("n1", request_lasting(1, 1, ENDLESS));
    whole.job.demand.exclusive = true;
    rig_submit(rig, whole);
    assert_int_equal(rig_try_reserve(rig, on_host("n1", request_to_reserve(rig, 9999, 9, 1, 1))),
                     ERR_NO_ROOM);
    int64_t id = rig_reserve(rig, on_host("n2", request_to_reserve(rig, 0, 100, 1, 4)));
    assert_placed(rig, rig_submit(rig, inside(rig, id, request_lasting(1, 4, ENDLESS))), "n2:4");
    rig_reserve(rig, on_host("n2", request_to_reserve(rig, 100, 9, 1, 4)));
}

static void test_its_jobs_have_its_share_and_go_with_it(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_SCHED, "", "policy", "fcfs");
    int64_t id = rig_reserve(rig, request_to_reserve(rig, 10, 100, 1, 3));
    rig_submit(rig, request_lasting(4, 4, 1000));
    int64_t first = rig_submit(rig, inside(rig, id, request_lasting(1, 2, 1000)));
    int64_t second = rig_submit(rig, inside(rig, id, request_lasting(1, 2, 10)));
    assert_reason(rig, first, REASON_RESERVATION, "R1");
    rig_wait(rig, 10);
    assert_placed(rig, first, "n1:2");
    assert_placed(rig, second, "");
    rig_wait(rig, 100);
    assert_int_equal(rig_job(rig, first)->state, JOB_ENDING);
    assert_int_equal(rig_job(rig, second)->state, JOB_FINISHED);
    assert_int_equal(rig_reservation(rig, id)->state, RESERVATION_CLOSING);
    rig_end(rig, first, OUTCOME_CANCELLED);
    assert_null(rig_reservation(rig, id));
    assert_null(cluster_queue(&rig->core->cluster, "R1"));
}

static void test_who_and_what_may_enter(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_reserve(rig, request_to_reserve(rig, 10, 100, 1, 4));
    struct request request = inside(rig, id, request_for(1, 1, 0));
    assert_int_equal(rig_ask(rig, &as_two, &request), ERR_DENIED);
    request = request_for(1, 1, 0);
    request.job.reservation = text_copy("R1");
    assert_int_equal(rig_ask(rig, &as_two, &request), ERR_DENIED);
    request = inside(rig, id, request_for(1, 1, 0));
    request.job.demand.exclusive = true;
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_OVER_LIMIT);
    assert_int_equal(rig_unreserve(rig, &as_two, id), ERR_DENIED);
    assert_set(rig, CONFIG_SERVER, "", "resv_enable", "false");
    assert_int_equal(rig_try_reserve(rig, request_to_reserve(rig, 10, 9, 1, 1)), ERR_DENIED);
}

static void test_waiting_jobs_stay_for_the_next_occurrence(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_reserve(rig, repeating(request_to_reserve(rig, -5, 50, 1, 4), 100, 4));
    assert_int_equal(rig_reservation(rig, id)->start, rig->now + 95);
    int64_t first = rig_submit(rig, inside(rig, id, request_for(1, 4, 0)));
    int64_t second = rig_submit(rig, inside(rig, id, request_for(1, 4, 0)));
    rig_wait(rig, 95);
    rig_wait(rig, 50);
    rig_end(rig, first, OUTCOME_CANCELLED);
    assert_int_equal(rig_job(rig, first)->state, JOB_FINISHED);
    assert_reason(rig, second, REASON_RESERVATION, "S1");
    rig_wait(rig, 160);
    assert_int_equal(rig_reservation(rig, id)->occurrence, 3);
    assert_placed(rig, second, "n1:4");
}

static void test_only_the_lost_node_is_replaced(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_reserve(rig, request_to_reserve(rig, 100, 100, 3, 4));
    rig_hang_up(rig, "n2");
    assert_reserved(rig, id, "n1:4 n3:4 n4:4");
    assert_set(rig, CONFIG_NODE, "n1", "offline", "true");
    assert_reserved(rig, id, "n1:4! n3:4 n4:4");
    assert_string_equal(rig_reservation(rig, id)->trouble, "n1 is offline");
    rig_hello(rig, "n2", "first", NULL);
    assert_reserved(rig, id, "n3:4 n4:4 n2:4");
}

static void test_a_lost_part_keeps_its_kind_of_chunk(void **state)
{
    struct rig *rig = *state;
    struct request request = request_to_reserve(rig, 100, 100, 1, 4);
    struct chunk *chunk = objects_add(&chunk_schema, &request.reservation.demand.chunks);
    chunk->count = 1;
    chunk->cpus = 3;
    int64_t id = rig_reserve(rig, request);
    rig_hang_up(rig, "n2");
    rig_hang_up(rig, "n3");
    assert_reserved(rig, id, "n1:4 n4:3");
}

static void test_the_end_of_a_job_restores_it(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_reserve(rig, request_to_reserve(rig, 100, 100, 3, 4));
    int64_t job = rig_submit(rig, request_for(1, 4, 0));
    int64_t next = rig_submit(rig, request_for(1, 4, 0));
    struct request request = request_about(REQUEST_CONFIGURE, 0);
    request.change = (struct config_change){CONFIG_DELETE, CONFIG_NODE};
    strings_add(&request.change.names, "n1");
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_reserved(rig, id, "n1:4! n2:4 n3:4");
    rig_end(rig, job, OUTCOME_COMPLETED);
    assert_reserved(rig, id, "n2:4 n3:4 n4:4");
    assert_placed(rig, next, "");
}

static void test_an_alteration_is_whole_or_nothing(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_reserve(rig, request_to_reserve(rig, 0, 100, 2, 4));
    rig_reserve(rig, request_to_reserve(rig, 200, 100, 1, 4));
    rig_reserve(rig, request_to_reserve(rig, 400, 100, 4, 4));
    assert_int_equal(rig_retime(rig, id, "duration", 401), ERR_NO_ROOM);
    assert_int_equal(rig_reservation(rig, id)->end, rig->now + 100);
    assert_reserved(rig, id, "n1:4 n2:4");
    int64_t job = rig_submit(rig, inside(rig, id, on_host("n1", request_for(1, 1, 0))));
    assert_int_equal(rig_retime(rig, id, "start", rig->now + 50), ERR_BUSY);
    assert_int_equal(rig_retime(rig, id, "duration", 400), ERR_NO_ROOM);
    rig_end(rig, job, OUTCOME_COMPLETED);
    assert_int_equal(rig_retime(rig, id, "duration", 400), ERR_NONE);
    assert_reserved(rig, id, "n2:4 n3:4");
}

static void test_an_idle_one_goes(void **state)
{
    struct rig *rig = *state;
    struct request request = request_to_reserve(rig, 0, 1000, 1, 4);
    request.reservation.idle_limit = 30;
    int64_t id = rig_reserve(rig, request);
    rig_wait(rig, 29);
    int64_t job = rig_submit(rig, inside(rig, id, request_for(1, 1, 0)));
    rig_wait(rig, 100);
    rig_end(rig, job, OUTCOME_COMPLETED);
    rig_wait(rig, 29);
    assert_non_null(rig_reservation(rig, id));
    rig_wait(rig, 1);
    assert_null(rig_reservation(rig, id));
}

static void test_licences_are_reserved_too(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "seat", "type=long flag=q");
    assert_set(rig, CONFIG_SERVER, "", "resources_available.seat", "3");
    struct request request = request_to_reserve(rig, 0, 100, 1, 4);
    resources_ask(&request.reservation.demand.resources, "seat", "2");
    int64_t id = rig_reserve(rig, request);
    const char *expected[] = {"n1:1", "n2:1", "n1:1", "", ""};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        request = request_for(1, 1, 0);
        resources_ask(&request.job.demand.resources, "seat", "1");
        assert_placed(rig, rig_submit(rig, i % 2 ? request : inside(rig, id, request)),
                      expected[i]);
    }
}

static void test_an_urgent_job_takes_no_reserved_room(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_QUEUE, "urgent",
                   "queue_type=execution priority=200 enabled=true started=true");
    int64_t id = rig_reserve(rig, request_to_reserve(rig, 0, 100, 4, 4));
    int64_t job = rig_submit(rig, inside(rig, id, request_for(2, 4, 0)));
    struct request request = request_lasting(1, 4, 10);
    request.job.queue = text_copy("urgent");
    int64_t urgent = rig_submit(rig, request);
    assert_placed(rig, urgent, "");
    assert_int_equal(rig_job(rig, urgent)->claim.parts.count, 0);
    assert_int_equal(rig_job(rig, job)->run.yielding.restraint, METHOD_NONE);
}

static void test_one_made_from_a_job(void **state)
{
    struct rig *rig = *state;
    int64_t jobs[] = {rig_submit(rig, request_lasting(3, 4, 100)),
                      rig_submit(rig, request_lasting(2, 4, 50))};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct request request = request_about(REQUEST_RESERVE, 0);
        request.reservation.from_job = jobs[i];
        const struct reservation *made = rig_reservation(rig, rig_reserve(rig, request));
        assert_int_equal(made->start, rig->now + 100 * (int64_t)i);
        assert_int_equal(made->duration, rig_job(rig, jobs[i])->walltime);
        assert_string_equal(rig_job(rig, jobs[i])->queue, made->queue);
    }
    rig_wait(rig, 100);
    rig_end(rig, jobs[0], OUTCOME_TIMEOUT);
    assert_int_equal(rig_job(rig, jobs[1])->state, JOB_RUNNING);
}

static void every_hundred(const struct reservation *reservation, size_t most, struct ints *starts)
{
    int64_t last = reservation->later.items[reservation->later.count - 1];
    while (starts->count < most)
        *VEC_ADD(starts) = last += 100;
}

static void test_an_endless_one_goes_on_around_those_made_beyond_it(void **state)
{
    struct rig *rig = *state;
    int64_t beyond = 100 * (MOST_OCCURRENCES + 2L);
    int64_t taken = rig->now + beyond;
    rig->core->options.recur = every_hundred;
    int64_t id =
        rig_reserve(rig, repeating(request_to_reserve(rig, 100, 10, 4, 4), 100, MOST_OCCURRENCES));
    rig_reserve(rig, request_to_reserve(rig, beyond, 10, 1, 1));
    for (int i = 0; i < 3; i++)
        rig_wait(rig, 110);
    const struct ints *later = &rig_reservation(rig, id)->later;
    assert_int_equal(later->items[later->count - 2], taken - 100);
    assert_int_equal(later->items[later->count - 1], taken + 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_an_endless_one_goes_on_around_those_made_beyond_it),
        RIG_TEST(test_two_times_give_the_third),
        RIG_TEST(test_no_core_is_reserved_twice),
        RIG_TEST(test_outside_jobs_must_end_in_time),
        RIG_TEST(test_a_job_that_ends_first_leaves_its_cores_to_the_reservation),
        RIG_TEST(test_endless_jobs_block_only_outside),
        RIG_TEST(test_its_jobs_have_its_share_and_go_with_it),
        RIG_TEST(test_who_and_what_may_enter),
        RIG_TEST(test_waiting_jobs_stay_for_the_next_occurrence),
        RIG_TEST(test_only_the_lost_node_is_replaced),
        RIG_TEST(test_a_lost_part_keeps_its_kind_of_chunk),
        RIG_TEST(test_the_end_of_a_job_restores_it),
        RIG_TEST(test_an_alteration_is_whole_or_nothing),
        RIG_TEST(test_an_idle_one_goes),
        RIG_TEST(test_licences_are_reserved_too),
        RIG_TEST(test_an_urgent_job_takes_no_reserved_room),
        RIG_TEST(test_one_made_from_a_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

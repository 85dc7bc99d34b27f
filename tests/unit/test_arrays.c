/* Arrays, and dependencies between jobs and between their tasks. */

#include "core/array.h"
#include "rig.h"

static struct request array_of(const char *indices, int64_t limit)
{
    struct request request = request_for(1, 1, 0);
    request.job.array_indices = text_copy(indices);
    request.job.array_limit = limit;
    return request;
}

static int64_t task(const struct rig *rig, int64_t array, int64_t index)
{
    const struct live_job *found = array_task(job_find(rig->core, array), index);
    return found ? found->job.id : 0;
}

static enum error_code on_tasks(struct rig *rig, enum request_kind kind, int64_t id,
                                const char *tasks)
{
    struct request request = request_about(kind, id);
    request.targets.items[0].tasks = text_copy(tasks);
    request.holds = kind == REQUEST_REQUEUE ? 0 : HOLD_USER;
    return rig_ask(rig, &as_one, &request);
}

/* Such as "1R 2P waiting 3-5". */
#define assert_tasks(rig, id, expected) \
    do { \
        struct buf text = {0}; \
        EACH_TASK (each, job_find((rig)->core, id)) \
            buf_printf(&text, "%d%c ", (int)each->job.array.index, "PREF"[each->job.state]); \
        buf_add_text(&text, "waiting "); \
        spans_format(&rig_job(rig, id)->array.waiting, &text); \
        assert_built(&text, expected); \
    } while (0)

static void a_million_tasks_are_one_record(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, array_of("2-2000000:2", 0));
    assert_int_equal(rig->core->jobs.count, 17);
    assert_int_equal(rig_job(rig, id)->array.waiting.count, 1);
    assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, id), ERR_NONE);
    for (int64_t index = 2; index <= 32; index += 2)
        rig_end(rig, task(rig, id, index), OUTCOME_CANCELLED);
    assert_int_equal(rig_job(rig, id)->run.outcome, OUTCOME_CANCELLED);
}

static void a_cap_holds_back_only_its_own_array(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, array_of("1-5", 2));
    assert_tasks(rig, id, "1R 2R waiting 3-5");
    assert_int_equal(rig_look(rig, &as_one, id)->reason, REASON_ARRAY);
    assert_placed(rig, rig_submit(rig, request_for(1, 1, 0)), "n1:1");
    assert_int_equal(on_tasks(rig, REQUEST_HOLD, id, "3"), ERR_NONE);
    rig_end(rig, task(rig, id, 1), OUTCOME_COMPLETED);
    assert_tasks(rig, id, "2R 3P 4R waiting 5");
    assert_int_equal(on_tasks(rig, REQUEST_RELEASE, id, "3"), ERR_NONE);
    rig_end(rig, task(rig, id, 2), OUTCOME_COMPLETED);
    assert_tasks(rig, id, "3R 4R waiting 5");
    struct request request = request_about(REQUEST_RUN, id);
    request.targets.items[0].tasks = text_copy("5");
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_tasks(rig, id, "3R 4R 5R waiting ");
}

static void overlapping_cancels_end_each_live_task_once(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, array_of("1-6", 2));
    rig_end(rig, task(rig, id, 1), OUTCOME_COMPLETED);
    assert_int_equal(on_tasks(rig, REQUEST_CANCEL, id, "1-2,2,4-5"), ERR_NONE);
    assert_tasks(rig, id, "2E 3R waiting 6");
    assert_int_equal(on_tasks(rig, REQUEST_CANCEL, id, "1,4"), ERR_JOB_FINISHED);
    assert_int_equal(on_tasks(rig, REQUEST_CANCEL, id, "9"), ERR_UNKNOWN_JOB);
    assert_int_equal(on_tasks(rig, REQUEST_REQUEUE, id, NULL), ERR_NONE);
    assert_tasks(rig, id, "2E 3E waiting 1,4-6");
}

static void a_request_names_few_more_indices_than_there_are_tasks(void **state)
{
    struct rig *rig = *state;
    struct request repeated = request_about(REQUEST_CANCEL, 0);
    struct request distinct = request_about(REQUEST_CANCEL, 0);
    assert_set(rig, CONFIG_SERVER, "", "scheduling", "false");
    int64_t first = rig_submit(rig, array_of("1-1000000", 0));
    for (int i = 0; i < 6; i++) {
        int64_t id = rig_submit(rig, array_of("1-1000000", 0));
        *VEC_ADD(&repeated.targets) = (struct job_ref){first, text_copy("1-1000000")};
        *VEC_ADD(&distinct.targets) = (struct job_ref){id, text_copy("1000000-1700000")};
    }
    assert_int_equal(on_tasks(rig, REQUEST_CANCEL, first, "1,2-9999999"), ERR_TOO_LARGE);
    assert_int_equal(rig_ask(rig, &as_one, &repeated), ERR_TOO_LARGE);
    assert_tasks(rig, first, "waiting 1-1000000");
    assert_int_equal(rig_ask(rig, &as_one, &distinct), ERR_NONE);

    struct request whole = request_about(REQUEST_RELEASE, 0);
    assert_int_equal(on_tasks(rig, REQUEST_HOLD, first, "1-200"), ERR_NONE);
    for (int i = 0; i < 30000; i++)
        VEC_ADD(&whole.targets)->id = first;
    assert_int_equal(rig_ask(rig, &as_one, &whole), ERR_TOO_LARGE);
}

static void few_or_many_waiting_tasks_are_cancelled_alike(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_SERVER, "", "scheduling", "false");
    int64_t id = rig_submit(rig, array_of("2-4000:2", 0));
    assert_int_equal(on_tasks(rig, REQUEST_CANCEL, id, "9-12"), ERR_NONE);
    assert_tasks(rig, id, "waiting 2-8:2,14-4000:2");
    assert_int_equal(on_tasks(rig, REQUEST_CANCEL, id, "1-1000"), ERR_NONE);
    assert_tasks(rig, id, "waiting 1002-4000:2");
    assert_int_equal(spans_size(&rig_job(rig, id)->array.cancelled), 500);
}

static void an_array_ends_with_its_worst_task(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, array_of("1-3", 0));
    for (int64_t index = 1; index <= 3; index++)
        rig_report(rig, "n1",
                   (struct part_status){
                       task(rig, id, index), 1, .has_status = true, .exit_code = index == 2 ? 7 : 0,
                       .outcome = index == 2 ? OUTCOME_FAILED : OUTCOME_COMPLETED});
    assert_int_equal(rig_job(rig, id)->run.outcome, OUTCOME_FAILED);
    assert_int_equal(rig_job(rig, id)->run.exit_code, 7);
}

static struct request depending(struct request request, enum dependency_kind kind, int64_t id)
{
    *VEC_ADD(&request.job.depend.list) = (struct dependency){kind, id, UNSET};
    return request;
}

static struct request after(enum dependency_kind kind, int64_t id)
{
    return depending(request_for(1, 1, 0), kind, id);
}

static int64_t submit_held(struct rig *rig, struct request request)
{
    request.job.holds = HOLD_USER;
    return rig_submit(rig, request);
}

static enum reason reason_of(struct rig *rig, int64_t id)
{
    return rig_look(rig, &as_one, id)->reason;
}

static void each_kind_is_judged_alike_before_and_after_the_end(void **state)
{
    static const struct {
        enum dependency_kind kind;
        enum outcome outcome;
        bool met;
    } cases[] = {
        {DEPEND_AFTER_OK, OUTCOME_COMPLETED, true},
        {DEPEND_AFTER_OK, OUTCOME_TIMEOUT, false},
        {DEPEND_AFTER_NOT_OK, OUTCOME_COMPLETED, false},
        {DEPEND_AFTER_NOT_OK, OUTCOME_FAILED, true},
        {DEPEND_AFTER_ANY, OUTCOME_FAILED, true},
        {DEPEND_AFTER_CORR, OUTCOME_FAILED, false},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        enum reason expected = cases[i].met ? REASON_NONE : REASON_DEPENDENCY_FAILED;
        int64_t parent = rig_submit(rig, request_for(1, 1, 0));
        int64_t early = rig_submit(rig, after(cases[i].kind, parent));
        assert_int_equal(reason_of(rig, early), REASON_DEPENDENCY);
        rig_end(rig, parent, cases[i].outcome);
        assert_int_equal(reason_of(rig, early), expected);
        assert_int_equal(reason_of(rig, rig_submit(rig, after(cases[i].kind, parent))), expected);
    }
}

static void a_failure_cancels_the_chain_below_it_if_asked(void **state)
{
    struct rig *rig = *state;
    int64_t last = submit_held(rig, request_for(1, 1, 0));
    for (int i = 0; i < 20000; i++) {
        struct request request = after(i ? DEPEND_AFTER_ANY : DEPEND_AFTER_OK, last);
        request.job.depend.cancel_on_failure = request.job.depend.must_have_run = true;
        last = rig_submit(rig, request);
    }
    int64_t patient = rig_submit(rig, after(DEPEND_AFTER_ANY, last));
    assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, 2), ERR_NONE);
    assert_int_equal(rig_job(rig, 1)->state, JOB_PENDING);
    assert_int_equal(rig_job(rig, last)->run.outcome, OUTCOME_CANCELLED);
    assert_int_equal(rig_job(rig, patient)->state, JOB_RUNNING);
}

static void any_one_may_do_and_a_delay_counts_from_the_start(void **state)
{
    struct rig *rig = *state;
    int64_t never = submit_held(rig, request_for(1, 1, 0));
    int64_t parent = submit_held(rig, request_for(1, 1, 0));
    struct request request = depending(after(DEPEND_AFTER_OK, never), DEPEND_AFTER, parent);
    request.job.depend.any = true;
    request.job.depend.list.items[1].delay = 300;
    int64_t id = rig_submit(rig, request);
    rig_wait(rig, 1000);
    assert_int_equal(on_tasks(rig, REQUEST_RELEASE, parent, NULL), ERR_NONE);
    rig_wait(rig, 299);
    assert_int_equal(rig_job(rig, id)->state, JOB_PENDING);
    rig_wait(rig, 1);
    assert_int_equal(rig_job(rig, id)->state, JOB_RUNNING);
}

static void unknown_jobs_and_cycles_are_refused(void **state)
{
    struct rig *rig = *state;
    struct request request = after(DEPEND_AFTER_OK, 1);
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_BAD_DEPENDENCY);
    request = request_for(1, 1, 0);
    request.job.depend.awaited = 1;
    int64_t first = rig_submit(rig, request);
    int64_t second = rig_submit(rig, after(DEPEND_AFTER_OK, first));
    request = depending(request_about(REQUEST_ALTER, first), DEPEND_AFTER_ANY, second);
    strings_add(&request.changed, "depend");
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_BAD_DEPENDENCY);
    request = depending(after(DEPEND_AFTER_OK, second), DEPEND_BEFORE_OK, first);
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_BAD_DEPENDENCY);
    assert_int_equal(rig->core->last_job_id, second);
}

static void before_needs_room_and_the_right_to_change_the_other_job(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(1, 1, 0);
    request.job.depend.awaited = 1;
    int64_t later = rig_submit(rig, request);
    request = after(DEPEND_BEFORE_OK, later);
    assert_int_equal(rig_ask(rig, &as_two, &request), ERR_BAD_DEPENDENCY);
    int64_t earlier = rig_submit(rig, after(DEPEND_BEFORE_OK, later));
    request = after(DEPEND_BEFORE_OK, later);
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_BAD_DEPENDENCY);
    assert_int_equal(reason_of(rig, later), REASON_DEPENDENCY);
    rig_end(rig, earlier, OUTCOME_COMPLETED);
    assert_int_equal(rig_job(rig, later)->state, JOB_RUNNING);
}

static void singletons_run_one_at_a_time_and_rivals_only_once(void **state)
{
    struct rig *rig = *state;
    int64_t ids[3];
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = rig_submit(rig, after(DEPEND_SINGLETON, 0));
    assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, ids[1]), ERR_NONE);
    assert_int_equal(reason_of(rig, ids[2]), REASON_DEPENDENCY);
    rig_end(rig, ids[0], OUTCOME_FAILED);
    assert_int_equal(rig_job(rig, ids[2])->state, JOB_RUNNING);

    assert_set(rig, CONFIG_SERVER, "", "scheduling", "false");
    ids[0] = rig_submit(rig, request_for(4, 4, 0));
    ids[1] = rig_submit(rig, after(DEPEND_RUN_ONE, ids[0]));
    ids[2] = rig_submit(rig, after(DEPEND_RUN_ONE, ids[0]));
    assert_set(rig, CONFIG_QUEUE, "workq", "resources_max.ncpus", "1");
    assert_set(rig, CONFIG_SERVER, "", "scheduling", "true");
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        assert_int_equal(rig_job(rig, ids[i])->state, i == 1 ? JOB_RUNNING : JOB_FINISHED);
}

static void arrays_follow_each_other_whole_or_task_by_task(void **state)
{
    struct rig *rig = *state;
    int64_t first = rig_submit(rig, array_of("1-3", 0));
    rig_end(rig, task(rig, first, 3), OUTCOME_COMPLETED);
    int64_t second = rig_submit(rig, depending(array_of("1-3", 0), DEPEND_AFTER_CORR, first));
    int64_t all_ok = rig_submit(rig, after(DEPEND_AFTER_OK, first));
    int64_t not_ok = rig_submit(rig, after(DEPEND_AFTER_NOT_OK, first));
    struct request request = after(DEPEND_AFTER_NOT_OK, first);
    request.job.depend.list.items[0].task = 2;
    int64_t one_task = rig_submit(rig, request);
    assert_tasks(rig, second, "3R waiting 1-2");
    rig_end(rig, task(rig, first, 2), OUTCOME_FAILED);
    assert_int_equal(rig_job(rig, one_task)->state, JOB_RUNNING);
    assert_int_equal(reason_of(rig, not_ok), REASON_DEPENDENCY);
    rig_end(rig, task(rig, first, 1), OUTCOME_COMPLETED);
    assert_tasks(rig, second, "1R 3R waiting 2");
    assert_int_equal(reason_of(rig, second), REASON_DEPENDENCY_FAILED);
    assert_int_equal(reason_of(rig, all_ok), REASON_DEPENDENCY_FAILED);
    assert_int_equal(rig_job(rig, not_ok)->state, JOB_RUNNING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_million_tasks_are_one_record),
        RIG_TEST(a_cap_holds_back_only_its_own_array),
        RIG_TEST(overlapping_cancels_end_each_live_task_once),
        RIG_TEST(a_request_names_few_more_indices_than_there_are_tasks),
        RIG_TEST(few_or_many_waiting_tasks_are_cancelled_alike),
        RIG_TEST(an_array_ends_with_its_worst_task),
        RIG_TEST(each_kind_is_judged_alike_before_and_after_the_end),
        RIG_TEST(a_failure_cancels_the_chain_below_it_if_asked),
        RIG_TEST(any_one_may_do_and_a_delay_counts_from_the_start),
        RIG_TEST(unknown_jobs_and_cycles_are_refused),
        RIG_TEST(before_needs_room_and_the_right_to_change_the_other_job),
        RIG_TEST(singletons_run_one_at_a_time_and_rivals_only_once),
        RIG_TEST(arrays_follow_each_other_whole_or_task_by_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What is mailed and when, which copies the server allows, and what follows a failed stage-in. */

#include "core/stage.h"
#include "server/mail_text.h"
#include "urgent.h"

static struct buf subjects;

static void take_effect(void *context, const struct effect *effect)
{
    struct mail *mail = mail_compose(effect);
    if (mail) {
        buf_separate(&subjects, "; ");
        buf_add_text(&subjects, mail->subject);
    }
    mail_free(mail);
    rig_take_effect(context, effect);
}

static int set_up(void **state)
{
    urgent_set_up(state);
    ((struct rig *)*state)->core->options.emit = take_effect;
    return 0;
}

/* Since the last such check. */
#define assert_mailed(expected) \
    do { \
        assert_string_equal(buf_text(&subjects), expected); \
        buf_free(&subjects); \
    } while (0)

static struct request mailing(enum dialect dialect, unsigned events)
{
    struct request request = request_lasting(1, 4, 1000);
    request.job.dialect = dialect;
    request.job.mail_events = events;
    return request;
}

static void warnings_follow_the_runs_own_clock(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "S");
    int64_t id = rig_submit(rig, mailing(DIALECT_SLURM, MAIL_TIME_LIMIT_50 | MAIL_TIME_LIMIT_80 |
                                                            MAIL_TIME_LIMIT_90 | MAIL_TIME_LIMIT |
                                                            MAIL_REQUEUE));
    rig_wait(rig, 499);
    assert_mailed("");
    assert_int_equal(core_next_wake(rig->core), rig->now + 1);
    rig_wait(rig, 1);
    assert_mailed("Job 1 has used 50% of its time limit");

    int64_t urgent = submit_urgent(rig, request_for(1, 4, 0));
    obey(rig, id);
    rig_wait(rig, 5000);
    assert_mailed("Job 1 was preempted");
    rig_end(rig, urgent, OUTCOME_COMPLETED);
    obey(rig, id);
    rig_wait(rig, 299);
    assert_mailed("");
    rig_wait(rig, 150);
    assert_mailed("Job 1 has used 90% of its time limit");
    rig_end(rig, id, OUTCOME_TIMEOUT);
    assert_mailed("Job 1 failed (timeout)");
}

static void a_failed_dependency_is_told_once(void **state)
{
    struct rig *rig = *state;
    int64_t first = rig_submit(rig, request_for(1, 1, 0));
    struct request request = mailing(DIALECT_SLURM, MAIL_INVALID_DEPEND);
    *VEC_ADD(&request.job.depend.list) = (struct dependency){DEPEND_AFTER_OK, first, UNSET};
    int64_t second = rig_submit(rig, request);
    rig_end(rig, first, OUTCOME_FAILED);
    rig_do(rig, &as_one, REQUEST_HOLD, second);
    rig_wait(rig, 100);
    assert_mailed("Job 2 can never start: a dependency failed");
}

static void an_abort_is_what_the_owner_did_not_ask_for(void **state)
{
    struct rig *rig = *state;
    const struct identity *const deleters[] = {&as_one, &as_root};
    for (size_t i = 0; i < COUNT_OF(deleters); i++) {
        int64_t id = rig_submit(rig, mailing(DIALECT_PBS, MAIL_ABORT));
        rig_do(rig, deleters[i], REQUEST_REQUEUE, id);
        rig_end(rig, id, OUTCOME_REQUEUED);
        rig_do(rig, deleters[i], REQUEST_CANCEL, id);
        rig_end(rig, id, OUTCOME_CANCELLED);
    }
    assert_mailed("Job 2.head was requeued; Job 2.head was aborted (cancelled)");
}

static void run_array(struct rig *rig, enum dialect dialect, unsigned events)
{
    struct request request = mailing(dialect, events);
    request.job.array_indices = text_copy("1-2");
    int64_t id = rig_submit(rig, request);
    rig_end(rig, id + 1, OUTCOME_COMPLETED);
    rig_end(rig, id + 2, OUTCOME_FAILED);
}

static void arrays_speak_for_their_tasks_unless_asked(void **state)
{
    run_array(*state, DIALECT_SLURM, MAIL_FAIL);
    assert_mailed("Job 1_* failed (failed)");
    run_array(*state, DIALECT_SLURM, MAIL_FAIL | MAIL_ARRAY_TASKS);
    assert_mailed("Job 4_2 failed (failed)");
    run_array(*state, DIALECT_PBS, MAIL_BEGIN | MAIL_ABORT);
    assert_mailed("Job 7[].head began");
    run_array(*state, DIALECT_PBS, MAIL_BEGIN | MAIL_ARRAY_TASKS | MAIL_WHOLE_ARRAY);
    assert_mailed("Job 10[].head began; Job 10[1].head began; Job 10[2].head began");
}

static void fail_start(struct rig *rig, int64_t id, const char *copy_fault)
{
    answer(rig, id,
           (struct part_status){.outcome = OUTCOME_START_FAILED, .copy_fault = (char *)copy_fault});
}

static void refused_starts_are_not_each_mailed(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, mailing(DIALECT_PBS, MAIL_BEGIN | MAIL_ABORT));
    for (int i = 0; i < 5; i++) {
        fail_start(rig, id, NULL);
        rig_wait(rig, 3600);
    }
    assert_int_equal(rig_job(rig, id)->run.number, 6);
    assert_mailed("Job 1.head began; Job 1.head was requeued");
}

static void a_failed_stage_in_waits_and_then_is_held(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, mailing(DIALECT_PBS, MAIL_ABORT));
    for (int i = 0; i < 3; i++) {
        assert_jobs(rig, "r");
        fail_start(rig, id, "no such file");
        assert_mailed("Job 1.head could not copy its files");
        rig_wait(rig, 1799);
        assert_jobs(rig, "q");
        rig_wait(rig, 1);
    }
    assert_jobs(rig, "q");
    assert_int_equal(rig_job(rig, id)->holds, HOLD_USER);
}

static enum error_code call(struct rig *rig, const struct identity *who, int64_t run,
                            enum copy_purpose purpose, const char *host)
{
    struct copy_message message = {COPY_CALL, 1, run, (char *)host, purpose};
    struct order order;
    struct error err = {0};
    int64_t link;
    stage_permit(rig->core, who, &message, &order, &link, &err);
    return err.code;
}

static void only_a_running_jobs_own_copies_are_allowed(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(1, 1, 0);
    request.job.stagein = text_copy("a@b@n4.example.org:x@y:z,c@far:d");
    rig_submit(rig, request);
    assert_int_equal(call(rig, &as_one, 1, COPY_STAGE_IN, "n4.example.org"), ERR_NONE);
    assert_int_equal(call(rig, &as_one, 1, COPY_OUTPUT, "head"), ERR_NONE);
    assert_int_equal(call(rig, &as_one, 1, COPY_STAGE_IN, "far"), ERR_UNKNOWN_NODE);
    assert_int_equal(call(rig, &as_one, 1, COPY_STAGE_OUT, "n4.example.org"), ERR_DENIED);
    assert_int_equal(call(rig, &as_one, 1, COPY_OUTPUT, "n3"), ERR_DENIED);
    assert_int_equal(call(rig, &as_one, 2, COPY_OUTPUT, "head"), ERR_DENIED);
    assert_int_equal(call(rig, &as_two, 1, COPY_OUTPUT, "head"), ERR_DENIED);
    rig_hang_up(rig, "n4");
    assert_int_equal(call(rig, &as_one, 1, COPY_STAGE_IN, "n4.example.org"), ERR_BUSY);
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_int_equal(call(rig, &as_one, 1, COPY_OUTPUT, "head"), ERR_DENIED);
}

static bool is_open(struct rig *rig, const char *host, bool is_far)
{
    struct copy_message message = {COPY_CALL, 1, 1, (char *)host};
    struct error err;
    return stage_check_host(rig->core, &message, is_far, &err);
}

static void copies_reach_only_hosts_that_the_owner_could_log_in_to(void **state)
{
    struct rig *rig = *state;
    struct request anothers = request_for(1, 4, 0);
    rig_submit(rig, request_for(1, 4, 0));
    assert_int_equal(rig_ask(rig, &as_two, &anothers), ERR_NONE);
    assert_true(is_open(rig, "n1", true) && is_open(rig, "head", true));
    assert_false(is_open(rig, "n2", true) || is_open(rig, "n3", true));
    assert_true(is_open(rig, "n3", false));
    rig_submit(rig, request_for(1, 4, 0));
    assert_true(is_open(rig, "n3", true));
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(warnings_follow_the_runs_own_clock),
        TEST(a_failed_dependency_is_told_once),
        TEST(an_abort_is_what_the_owner_did_not_ask_for),
        TEST(arrays_speak_for_their_tasks_unless_asked),
        TEST(refused_starts_are_not_each_mailed),
        TEST(a_failed_stage_in_waits_and_then_is_held),
        TEST(only_a_running_jobs_own_copies_are_allowed),
        TEST(copies_reach_only_hosts_that_the_owner_could_log_in_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

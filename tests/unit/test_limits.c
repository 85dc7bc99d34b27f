/* Caps and quotas, with no preemption. */

#include "account_rig.h"

#define TREE "create account org; create account a,b parent=org; create account a/ada,b/bob"

/* Of two CPUs, 2gb, one licence and ten minutes. */
static struct request usual(void)
{
    struct request request = request_for(2, 1, GIB);
    request.job.walltime = 600;
    request.job.project = text_copy("moon");
    resources_ask(&request.job.demand.resources, "lic", "1");
    return request;
}

static int set_up(void **state)
{
    rig_set_up(state);
    assert_created(*state, CONFIG_RESOURCE, "lic", "type=long flag=q");
    assert_changed((struct rig *)*state, TREE);
    return 0;
}

#define LIMIT_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, rig_tear_down)

static void every_run_limit_lets_one_job_run_and_then_the_next(void **unused)
{
    static const struct {
        const char *setting;
        const char *word;
        bool binds_bob;
    } cases[] = {
        {"account org grp_jobs=1", "account.grp_jobs", true},
        {"account root grp_tres.ncpus=3", "account.grp_tres.ncpus", true},
        {"account a grp_tres.mem=3gb", "account.grp_tres.mem"},
        {"account org grp_tres.nodect=1", "account.grp_tres.nodect", true},
        {"account a/ada grp_tres.lic=1", "account.grp_tres.lic"},
        {"account org grp_tres.billing=3.5", "account.grp_tres.billing", true},
        {"account a grp_tres_run_mins.ncpus=39", "account.grp_tres_run_mins.ncpus"},
        {"account a grp_tres_run_mins.mem=39gb", "account.grp_tres_run_mins.mem"},
        {"account a grp_tres_mins.billing=39", "account.grp_tres_mins.billing"},
        {"account a grp_wall=00:19:00", "account.grp_wall"},
        {"account org max_jobs=1", "account.max_jobs"},
        {"qos normal grp_tres.ncpus=2", "qos.grp_tres.ncpus", true},
        {"qos normal max_jobs_per_user=1", "qos.max_jobs_per_user"},
        {"qos normal max_tres_per_user.lic=1", "qos.max_tres_per_user.lic"},
        {"qos normal max_tres_per_account.ncpus=2", "qos.max_tres_per_account.ncpus"},
        {"qos normal max_jobs_per_account=1", "qos.max_jobs_per_account"},
        {"server max_run=[o:PBS_ALL=1]", "server.max_run", true},
        {"server max_run=[u:PBS_GENERIC=1]", "server.max_run"},
        {"server max_run=[g:staff=1]", "server.max_run", true},
        {"queue workq max_run_res.mem=[p:moon=3gb]", "queue.max_run_res.mem", true},
        {"queue workq max_run_res.lic=[u:ada=1]", "queue.max_run_res.lic"},
        {"queue workq max_running=1", "queue.max_running", true},
        {"server max_user_res.ncpus=2", "server.max_user_res.ncpus"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        void *state;
        set_up(&state);
        struct rig *rig = state;
        char *change = text_format("set %s", cases[i].setting);
        assert_changed(rig, change);
        int64_t first = rig_submit_as(rig, &as_ada, usual());
        int64_t second = rig_submit_as(rig, &as_ada, usual());
        assert_string_equal(rig_limit(rig, second), cases[i].word);
        assert_int_equal(rig_runs(rig, rig_submit_as(rig, &as_bob, usual())), !cases[i].binds_bob);
        assert_null(recount_limits(rig->core));
        rig_end(rig, first, OUTCOME_COMPLETED);
        assert_true(rig_runs(rig, second));
        free(change);
        rig_tear_down(&state);
    }
}

static void a_job_over_its_own_cap_waits_or_is_denied(void **state)
{
    static const char *const caps[][2] = {
        {"max_tres.ncpus", "1"},
        {"max_tres_mins.ncpus", "19"},
        {"max_wall", "00:09:00"},
        {"min_tres.ncpus", "3"},
        {"max_tres_per_user.lic", "0"},
        {"max_tres.billing", "1"},
        {"max_tres_per_node.mem", "512mb"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(caps); i++) {
        assert_set(rig, CONFIG_QOS, "normal", caps[i][0], caps[i][1]);
        int64_t id = rig_submit_as(rig, &as_ada, usual());
        assert_string_equal(text_after(rig_limit(rig, id), "qos."), caps[i][0]);
        assert_changed(rig, "set qos normal flags+=deny_on_limit");
        assert_int_equal(rig_try(rig, &as_ada, usual()), ERR_ACCOUNT_LIMIT);
        assert_changed(rig, "set qos normal flags-=deny_on_limit");
        assert_set(rig, CONFIG_QOS, "normal", caps[i][0], NULL);
        assert_true(rig_runs(rig, id));
    }
}

static void the_first_maximum_that_is_set_wins(void **state)
{
    struct rig *rig = *state;
    static const char *const steps[][2] = {
        {"set account org max_wall=10", "10"},         {"set account a max_wall=20", "20"},
        {"set account a/ada max_wall=30", "30"},       {"set qos normal max_wall=40", "40"},
        {"create qos part max_wall=50", "40"},         {"set queue workq qos=part", "50"},
        {"set qos normal flags=over_queue_qos", "40"},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        assert_changed(rig, steps[i][0]);
        int64_t id = rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1));
        assert_int_equal(rig_job(rig, id)->walltime, strtol(steps[i][1], NULL, 10));
    }
    assert_changed(rig, "set account org max_jobs=1; set account b/bob max_jobs=2");
    rig_submit_as(rig, &as_bob, request_in(NULL, NULL, 1));
    assert_true(rig_runs(rig, rig_submit_as(rig, &as_bob, request_in(NULL, NULL, 1))));
    assert_false(rig_runs(rig, rig_submit_as(rig, &as_bob, request_in(NULL, NULL, 1))));
}

static struct request array_of(const char *indices)
{
    struct request request = request_in(NULL, NULL, 16);
    request.job.array_indices = text_copy(indices);
    return request;
}

static void submit_limits_refuse_and_count_each_task(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "set account a max_submit_jobs=3");
    assert_int_equal(rig_try(rig, &as_ada, array_of("1-4")), ERR_ACCOUNT_LIMIT);
    assert_string_equal(rig->reply.error.subject, "account.max_submit_jobs");
    int64_t array = rig_submit_as(rig, &as_ada, array_of("1-3"));
    assert_int_equal(rig_try(rig, &as_ada, usual()), ERR_ACCOUNT_LIMIT);
    rig_end(rig, array + 1, OUTCOME_COMPLETED);
    assert_int_equal(rig_try(rig, &as_ada, usual()), ERR_NONE);

    /* One task runs, and two jobs wait. */
    assert_changed(rig, "set server max_queued=[o:PBS_ALL=3]");
    assert_int_equal(rig_try(rig, &as_bob, usual()), ERR_ACCOUNT_LIMIT);
    assert_changed(rig, "set server max_queued queued_jobs_threshold=[o:PBS_ALL=3]");
    assert_int_equal(rig_try(rig, &as_bob, usual()), ERR_NONE);
    assert_int_equal(rig_try(rig, &as_bob, usual()), ERR_ACCOUNT_LIMIT);
    assert_null(recount_limits(rig->core));
}

static enum error_code resize(struct rig *rig, int64_t id, int64_t cpus)
{
    struct request request = request_for(cpus, 1, 0);
    request.kind = REQUEST_ALTER;
    VEC_ADD(&request.targets)->id = id;
    strings_add(&request.changed, "demand");
    return rig_ask(rig, &as_ada, &request);
}

static void altering_cannot_pass_a_queued_limit(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "set server scheduling=false max_queued_res.ncpus=[u:ada=4]");
    int64_t id = rig_submit_as(rig, &as_ada, usual());
    assert_int_equal(resize(rig, id, 5), ERR_ACCOUNT_LIMIT);
    assert_int_equal(resize(rig, id, 4), ERR_NONE);
    assert_changed(rig, "set server max_queued_res.ncpus=[u:ada=1]");
    assert_int_equal(resize(rig, id, 3), ERR_NONE);
}

static void an_exclusive_job_counts_what_it_is_given(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "set account a grp_tres.ncpus=6");
    for (int i = 0; i < 2; i++) {
        struct request request = request_in(NULL, NULL, 1);
        request.job.demand.exclusive = true;
        assert_int_equal(rig_runs(rig, rig_submit_as(rig, &as_ada, request)), i == 0);
    }
    assert_string_equal(rig_limit(rig, 2), "account.grp_tres.ncpus");
    rig_do(rig, &as_ada, REQUEST_WHY, 2);
    assert_string_equal(rig->reply.why.bindings.items[0].asked, "4");
}

static void a_lowered_limit_stops_only_new_work_that_needs_it(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit_as(rig, &as_ada, usual());
    assert_changed(rig, "set account a grp_tres.lic=0");
    assert_true(rig_runs(rig, id));
    assert_false(rig_runs(rig, rig_submit_as(rig, &as_ada, usual())));
    assert_true(rig_runs(rig, rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1))));
}

static void why_names_the_account_its_use_and_who_holds_it(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "set account org grp_tres.ncpus=5");
    int64_t small = rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1));
    int64_t large = rig_submit_as(rig, &as_bob, request_in(NULL, NULL, 3));
    rig_do(rig, &as_ada, REQUEST_WHY, rig_submit_as(rig, &as_ada, usual()));
    const struct binding *binding = rig->reply.why.bindings.items;
    assert_string_equal(rig->reply.jobs.items[0].reason_text,
                        "It would exceed a limit of account org: grp_tres.ncpus is 5, with 4 in "
                        "use, and the job needs 2");
    assert_string_equal(binding->owner, "account org");
    assert_string_equal(binding->used, "4");
    assert_int_equal(binding->holders.items[0].job, large);
    assert_string_equal(binding->holders.items[0].account, "b");
    assert_int_equal(binding->holders.items[1].job, small);
}

static void assert_quotas(const struct rig *rig, const char *expected)
{
    struct buf text = {0};
    VEC_EACH (quota, &rig->core->cluster.settings.rules.quotas) {
        buf_separate(&text, " ");
        quota_format_name(quota, &text);
        quota_format_value(quota, &text);
    }
    assert_built(&text, expected);
}

static void quotas_are_edited_entry_by_entry(void **state)
{
    static const char *const bad[] = {
        "3",          "[u:ada]",  "[x:ada=1]",  "[o:ada=1]", "[u:PBS_ALL=1]",
        "[u:ada=-1]", "[u:ada=1", "[u:ada=1],", "[u:=1]",    "[",
        "[]",         "",
    };
    struct rig *rig = *state;
    assert_changed(rig, "set server max_run=[u:bob=9],[u:PBS_GENERIC=1] max_run+=[u:ada=2] "
                        "max_run-=[u:bob] max_run_res.lic=[o:PBS_ALL=8]");
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(rig_set(rig, CONFIG_SERVER, "", "max_run", bad[i]), ERR_BAD_VALUE);
    assert_quotas(rig, "max_run[u:PBS_GENERIC=1] max_run[u:ada=2] max_run_res.lic[o:PBS_ALL=8]");
    for (int i = 0; i < 3; i++)
        assert_int_equal(rig_runs(rig, rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1))),
                         i < 2);
    assert_int_equal(rig_change(rig, &as_root, "delete resource lic"), ERR_BUSY);
    assert_changed(rig, "set server max_run max_run_res");
    assert_quotas(rig, "");
    assert_true(rig_runs(rig, 3));
}

static void a_full_queue_sends_a_routed_job_to_the_next(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "create queue one,two queue_type=execution enabled=true started=true "
                        "max_queued=[o:PBS_ALL=1]");
    assert_changed(rig, "create queue in queue_type=route route_destinations=one,two enabled=true "
                        "started=true");
    assert_changed(rig, "set server default_queue=in");
    static const char *const queues[] = {"one", "two", "in"};
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        assert_string_equal(rig_job(rig, rig_submit_as(rig, &as_ada, usual()))->queue, queues[i]);
    rig_end(rig, 2, OUTCOME_COMPLETED);
    assert_string_equal(rig_job(rig, 3)->queue, "two");
    assert_true(rig_runs(rig, 3));
}

static void a_soft_limit_stops_nothing_but_exposes_its_owner(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "set server max_run_soft=[u:PBS_GENERIC=2]");
    assert_changed(rig, "set sched preempt_order=R preempt_prio=normal_jobs,server_softlimits");
    for (int i = 0; i < 4; i++)
        assert_true(rig_runs(rig, rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 4))));
    assert_int_equal(rig->core->cluster.over_soft, 1);
    int64_t id = rig_submit_as(rig, &as_bob, request_in(NULL, NULL, 8));
    rig_comply(rig);
    assert_true(rig_runs(rig, id));
    assert_int_equal(rig->core->cluster.over_soft, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_run_limit_lets_one_job_run_and_then_the_next),
        LIMIT_TEST(a_job_over_its_own_cap_waits_or_is_denied),
        LIMIT_TEST(the_first_maximum_that_is_set_wins),
        LIMIT_TEST(submit_limits_refuse_and_count_each_task),
        LIMIT_TEST(altering_cannot_pass_a_queued_limit),
        LIMIT_TEST(an_exclusive_job_counts_what_it_is_given),
        LIMIT_TEST(a_lowered_limit_stops_only_new_work_that_needs_it),
        LIMIT_TEST(why_names_the_account_its_use_and_who_holds_it),
        LIMIT_TEST(quotas_are_edited_entry_by_entry),
        LIMIT_TEST(a_full_queue_sends_a_routed_job_to_the_next),
        LIMIT_TEST(a_soft_limit_stops_nothing_but_exposes_its_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

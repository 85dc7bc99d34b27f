/* Changing the tree, who may do so, and which account and QoS a job gets. */

#include "account_rig.h"

#define TREE \
    "create account org; create account a,b parent=org; create account a/ada,b/ada,b/bob;" \
    "create qos low priority=1; create qos high priority=9 preempt=low"

#define assert_refused(rig, who, text, code) assert_int_equal(rig_change(rig, who, text), code)

static void with_no_accounts_any_label_is_taken(void **state)
{
    struct rig *rig = *state;
    assert_non_null(rig_account(rig, "root"));
    assert_string_equal(rig_list(rig, &as_ada, TOPIC_QOS)->qos.items[0].name, "normal");
    int64_t id = rig_submit_as(rig, &as_ada, request_in("any", "thing", 1));
    assert_string_equal(rig_job(rig, id)->account, "any");
    id = rig_submit_as(rig, &as_root, request_in(NULL, NULL, 1));
    assert_null(rig_job(rig, id)->account);
    assert_int_equal(rig_look(rig, &as_root, id)->factors.total, 0);
}

static void a_bad_change_undoes_its_whole_batch(void **state)
{
    static const struct {
        const char *last;
        enum error_code code;
    } cases[] = {
        {"create account x parent=nope", ERR_UNKNOWN_ACCOUNT},
        {"create account nope/ada", ERR_UNKNOWN_ACCOUNT},
        {"create account x parent=a/ada", ERR_UNKNOWN_ACCOUNT},
        {"set account org parent=a", ERR_BAD_VALUE},
        {"set account a parent=a", ERR_BAD_VALUE},
        {"set account root parent=a", ERR_BAD_VALUE},
        {"set account a/ada parent=org", ERR_BAD_VALUE},
        {"set qos low preempt=high", ERR_BAD_VALUE},
        {"set qos low usage_factor=-1", ERR_BAD_VALUE},
        {"set account a qos+=nope", ERR_UNKNOWN_QOS},
        {"set account a grp_tres.features=1", ERR_MISPLACED_RESOURCE},
        {"set account a grp_tres.nope=1", ERR_UNKNOWN_RESOURCE},
        {"set user ada default_account=org", ERR_UNKNOWN_ACCOUNT},
        {"create account a", ERR_EXISTS},
        {"create account a/b/c", ERR_BAD_NAME},
        {"delete account org", ERR_BUSY},
        {"delete account root", ERR_UNSUPPORTED},
        {"delete qos normal", ERR_UNSUPPORTED},
        {"set queue workq started=false", ERR_UNSUPPORTED},
    };
    struct rig *rig = *state;
    struct account_page before;
    assert_changed(rig, TREE);
    object_copy(&account_page_schema, &before, rig_list(rig, &as_root, TOPIC_ASSOCIATIONS));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = text_format("create account new; delete user bob; set account b shares=7; %s",
                                 cases[i].last);
        assert_refused(rig, &as_root, text, cases[i].code);
        assert_int_equal(rig->reply.failed_change, 3);
        assert_int_equal(object_compare(&account_page_schema, &before,
                                        rig_list(rig, &as_root, TOPIC_ASSOCIATIONS)),
                         0);
        free(text);
    }
    object_free(&account_page_schema, &before);
}

static void a_batch_may_name_what_it_creates_later(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "create user ada default_account=b; create account a/ada,b/ada;"
                        "create account b parent=a qos=x; create account a; create qos x");
    const struct job *job = rig_job(rig, rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1)));
    assert_string_equal(job->account, "b");
    assert_string_equal(job->qos, "x");
}

static void deleting_takes_along_what_depends_on_it(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, TREE "; set account b qos+=low default_qos=low");
    int64_t id = rig_submit_as(rig, &as_bob, request_in(NULL, NULL, 1));
    assert_refused(rig, &as_root, "delete user bob", ERR_BUSY);
    assert_refused(rig, &as_root, "delete account b", ERR_BUSY);
    assert_refused(rig, &as_root, "delete qos low", ERR_BUSY);
    rig_end(rig, id, OUTCOME_COMPLETED);
    assert_changed(rig, "delete qos low; delete account a");
    assert_null(rig_account(rig, "b")->default_qos);
    assert_null(rig_account(rig, "a/ada"));
    assert_string_equal(rig_list(rig, &as_root, TOPIC_USERS)->users.items[0].default_account, "b");
    assert_int_equal(rig_list(rig, &as_root, TOPIC_QOS)->qos.items[0].preempt.count, 0);
    assert_changed(rig, "delete account org,b");
    assert_int_equal(rig_list(rig, &as_root, TOPIC_USERS)->users.count, 1);
}

static void a_job_needs_an_association_and_a_usable_qos(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, TREE "; set account org qos+=low; set account b/bob qos-=low");
    assert_int_equal(rig_try(rig, &as_bob, request_in("a", NULL, 1)), ERR_UNKNOWN_ACCOUNT);
    assert_int_equal(rig_try(rig, &as_bob, request_in("b", "low", 1)), ERR_UNKNOWN_QOS);
    assert_int_equal(rig_try(rig, &as_ada, request_in("b", "high", 1)), ERR_UNKNOWN_QOS);
    assert_int_equal(rig_try(rig, &as_root, request_in("b", "nope", 1)), ERR_UNKNOWN_QOS);
    assert_int_equal(rig_try(rig, &as_eve, request_in(NULL, NULL, 1)), ERR_NONE);
    assert_changed(rig, "set server require_association=true");
    assert_int_equal(rig_try(rig, &as_eve, request_in(NULL, NULL, 1)), ERR_UNKNOWN_ACCOUNT);
    assert_int_equal(rig_try(rig, &as_eve, request_in("a", NULL, 1)), ERR_UNKNOWN_ACCOUNT);

    int64_t id = rig_submit_as(rig, &as_ada, request_in("b", "low", 99));
    struct request alter = request_about(REQUEST_ALTER, id);
    alter.job.qos = text_copy("high");
    strings_add(&alter.changed, "qos");
    assert_int_equal(rig_ask(rig, &as_ada, &alter), ERR_UNKNOWN_QOS);
}

static void a_coordinator_manages_only_what_is_beneath(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, TREE "; set account b coordinators=eve; set account org max_jobs=5");
    assert_refused(rig, &as_ada, "create account mine", ERR_DENIED);
    assert_refused(rig, &as_ada, "set account a/ada shares=9", ERR_DENIED);
    assert_refused(rig, &as_ada, "set user ada admin_level=manager", ERR_DENIED);
    assert_refused(rig, &as_ada, "set user ada default_account=b", ERR_NONE);
    assert_refused(rig, &as_eve, "create account sub parent=b; create account sub/bob max_jobs=2",
                   ERR_NONE);
    static const char *const denied[] = {
        "create account top coordinators=eve",
        "create account a/eve",
        "set account b grp_jobs=99",
        "set account sub parent=root",
        "set account a parent=b",
        "set account sub max_jobs=6",
        "set account sub qos+=high",
        "set account sub raw_usage=0",
        "set account sub priority=9",
        "create qos mine",
        "delete account b",
    };
    for (size_t i = 0; i < COUNT_OF(denied); i++)
        assert_refused(rig, &as_eve, denied[i], ERR_DENIED);
    int64_t inside = rig_submit_as(rig, &as_bob, request_in("sub", NULL, 1));
    int64_t outside = rig_submit_as(rig, &as_ada, request_in("a", NULL, 1));
    assert_int_equal(rig_do(rig, &as_eve, REQUEST_CANCEL, inside), ERR_NONE);
    assert_int_equal(rig_do(rig, &as_eve, REQUEST_CANCEL, outside), ERR_DENIED);
    assert_changed(rig, "set user bob admin_level=operator");
    assert_refused(rig, &as_bob, "create account top", ERR_NONE);
}

static void one_setting_hides_other_peoples_jobs_and_usage(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, TREE "; set account org grp_jobs=1; set account b coordinators=eve");
    assert_changed(rig, "set server query_other_jobs=false");
    int64_t bobs = rig_submit_as(rig, &as_bob, request_in(NULL, NULL, 1));
    int64_t adas = rig_submit_as(rig, &as_ada, request_in("a", NULL, 1));
    rig_wait(rig, 100);
    rig_do(rig, &as_ada, REQUEST_LIST_JOBS, 0);
    assert_int_equal(rig->reply.jobs.count, 1);
    assert_null(strstr(rig->reply.jobs.items[0].reason_text, "in use"));
    assert_int_equal(rig_do(rig, &as_ada, REQUEST_WHY, bobs), ERR_UNKNOWN_JOB);
    rig_do(rig, &as_ada, REQUEST_WHY, adas);
    assert_int_equal(rig->reply.why.bindings.items[0].holders.count, 0);
    assert_null(rig->reply.why.bindings.items[0].used);
    rig_do(rig, &as_ada, REQUEST_LIST_CLUSTER, 0);
    assert_int_equal(rig->reply.nodes.items[0].tenants.items[0].job, 0);
    assert_int_equal(rig_list(rig, &as_ada, TOPIC_USAGE)->usage.count, 0);
    const struct account_page *page = rig_list(rig, &as_ada, TOPIC_ASSOCIATIONS);
    VEC_EACH (account, &page->accounts) {
        assert_string_not_equal(account->name, "b/bob");
        assert_int_equal(account->fair_share.raw_usage, 0);
    }
    assert_int_equal(rig_look(rig, &as_eve, bobs)->id, bobs);
    assert_int_equal(rig_list(rig, &as_eve, TOPIC_USAGE)->usage.count, 1);
}

static void a_coordinator_cannot_point_a_job_at_its_owners_files(void **state)
{
    static const char *const personal[] = {"output_path", "error_path", "input_path",
                                           "workdir",     "stagein",    "stageout",
                                           "output_host", "error_host"};
    struct rig *rig = *state;
    assert_changed(rig, TREE "; set account b coordinators=eve");
    int64_t id = rig_submit_as(rig, &as_bob, request_in("b", NULL, 99));
    for (size_t i = 0; i < COUNT_OF(personal); i++) {
        struct request alter = request_about(REQUEST_ALTER, id);
        strings_add(&alter.changed, personal[i]);
        assert_int_equal(rig_ask(rig, &as_eve, &alter), ERR_DENIED);
    }
    struct request alter = request_about(REQUEST_ALTER, id);
    strings_add(&alter.changed, "priority");
    assert_int_equal(rig_ask(rig, &as_eve, &alter), ERR_NONE);
}

static void scattered_cpus_do_not_hide_a_job_that_fits(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "set node n1 priority=10");
    rig_submit(rig, request_lasting(1, 3, 100));
    rig_submit(rig, request_lasting(2, 4, 100));
    rig_submit(rig, request_lasting(4, 4, 100));
    assert_changed(rig, "set server scheduling=false");
    int64_t too_many = rig_submit(rig, request_lasting(2, 4, 50));
    int64_t fitting = rig_submit(rig, request_lasting(1, 4, 50));
    assert_changed(rig, "set server scheduling=true");
    assert_true(rig_runs(rig, fitting) && !rig_runs(rig, too_many));
}

static void a_refused_change_leaves_one_counter_for_a_limit(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, TREE "; set account org grp_tres.ncpus=2");
    assert_true(rig_runs(rig, rig_submit_as(rig, &as_ada, request_in("a", NULL, 2))));
    assert_int_not_equal(rig_change(rig, &as_root, "set account org parent=a"), ERR_NONE);
    int64_t bobs = rig_submit_as(rig, &as_bob, request_in("b", NULL, 2));
    assert_string_equal(rig_limit(rig, bobs), "account.grp_tres.ncpus");
}

static void a_hidden_job_leaves_no_trace_in_a_preemption(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, TREE "; set account org grp_jobs=1 qos+=low,high");
    assert_changed(rig, "set server query_other_jobs=false");
    assert_changed(rig, "set qos low preempt_order=R");
    int64_t bobs = rig_submit_as(rig, &as_bob, request_in("b", "low", 1));
    int64_t adas = rig_submit_as(rig, &as_ada, request_in("a", "high", 1));
    assert_int_equal(rig_look(rig, &as_root, adas)->claim.victims.count, 1);
    assert_int_equal(rig_look(rig, &as_ada, adas)->claim.victims.count, 0);
    assert_int_equal(rig_look(rig, &as_ada, adas)->incidents.count, 0);
    assert_int_equal(rig_look(rig, &as_bob, bobs)->run.yielding.job, 0);
    rig_comply(rig);
    const struct job *victim = rig_look(rig, &as_bob, bobs);
    assert_int_equal(victim->incidents.items[0].job, 0);
    assert_string_equal(victim->earlier_runs.items[0].note,
                        "preempted to make room for another job");
    assert_int_equal(rig_look(rig, &as_root, bobs)->incidents.items[0].job, adas);
}

static void past_usage_of_others_is_hidden_in_a_limit(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, TREE "; set account org grp_tres_mins.ncpus=1");
    assert_changed(rig, "set server query_other_jobs=false");
    int64_t adas = rig_submit_as(rig, &as_ada, request_in("a", NULL, 1));
    rig_do(rig, &as_ada, REQUEST_WHY, adas);
    assert_null(rig->reply.why.bindings.items[0].used);
    assert_changed(rig, "set account org coordinators=ada");
    rig_do(rig, &as_ada, REQUEST_WHY, adas);
    assert_string_equal(rig->reply.why.bindings.items[0].used, "0");
}

static void a_deep_tree_is_listed_in_pages_and_binds_from_the_top(void **state)
{
    enum { DEPTH = 2500 };
    struct rig *rig = *state;
    struct buf text = {0};
    buf_add_text(&text, "create account a0 grp_jobs=1");
    for (int i = 1; i <= DEPTH; i++)
        buf_printf(&text, ";create account a%d parent=a%d", i, i - 1);
    buf_printf(&text, ";create account a%d/ada", DEPTH);
    assert_changed(rig, buf_text(&text));
    rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1));
    assert_string_equal(rig_limit(rig, rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1))),
                        "account.grp_jobs");
    size_t listed = 0;
    for (int pages = 0; pages < 3; pages++) {
        struct request request = request_about(REQUEST_LIST_ACCOUNTS, 0);
        request.account_query.after = text_copy(rig->reply.account_page.next);
        rig_ask(rig, &as_ada, &request);
        listed += rig->reply.account_page.accounts.count;
    }
    assert_null(rig->reply.account_page.next);
    assert_int_equal(listed, DEPTH + 2);
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(with_no_accounts_any_label_is_taken),
        RIG_TEST(a_bad_change_undoes_its_whole_batch),
        RIG_TEST(a_batch_may_name_what_it_creates_later),
        RIG_TEST(deleting_takes_along_what_depends_on_it),
        RIG_TEST(a_job_needs_an_association_and_a_usable_qos),
        RIG_TEST(a_coordinator_manages_only_what_is_beneath),
        RIG_TEST(one_setting_hides_other_peoples_jobs_and_usage),
        RIG_TEST(a_coordinator_cannot_point_a_job_at_its_owners_files),
        RIG_TEST(scattered_cpus_do_not_hide_a_job_that_fits),
        RIG_TEST(a_refused_change_leaves_one_counter_for_a_limit),
        RIG_TEST(a_hidden_job_leaves_no_trace_in_a_preemption),
        RIG_TEST(past_usage_of_others_is_hidden_in_a_limit),
        RIG_TEST(a_deep_tree_is_listed_in_pages_and_binds_from_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

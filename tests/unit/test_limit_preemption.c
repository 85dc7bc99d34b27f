/* Limits and preemption together. Each case runs with idle nodes, where the limit is the only
 * obstacle, and again with every other CPU taken by a low job from outside the tree. */

#include "account_rig.h"

struct site {
    struct rig *rig;
    bool is_full;
    const char *order;
};

static int open_site(void **state)
{
    struct site *site = mem_copy(*state, sizeof *site);
    rig_set_up(state);
    struct rig *rig = site->rig = *state;
    *state = site;
    assert_set(rig, CONFIG_SCHED, "", "preempt_order", site->order);
    assert_changed(rig, "create resource lic type=long flag=q");
    assert_changed(rig, "create qos low priority=1; create qos mid priority=5;"
                        "create qos high priority=9 preempt=low,mid;"
                        "set account root qos+=low,mid,high; create account org,out;"
                        "create account pillar,far parent=org; create account a,b parent=pillar;"
                        "create account a/ada,b/ada,far/ada,out/ada");
    return 0;
}

static int close_site(void **state)
{
    struct site *site = *state;
    void *rig = site->rig;
    free(site);
    return rig_tear_down(&rig);
}

static int64_t submit(const struct site *site, const char *account, const char *qos, int64_t cpus)
{
    rig_wait(site->rig, 10);
    return rig_submit_as(site->rig, &as_ada, request_in(account, qos, cpus));
}

/* The fillers are the youngest, and so would lose the least. */
static void fill(const struct site *site, int64_t spare)
{
    for (int64_t left = site->rig->core->cluster.free_cpus; site->is_full && left > spare; left--)
        submit(site, "out", "low", 1);
}

static bool has_yielded(const struct job *job)
{
    return job->earlier_runs.count || job_is_suspended(job);
}

/* `expected` has the ids of all the jobs that have yielded. */
#define assert_outcome(site, urgent, expected) \
    do { \
        struct buf victims = {0}; \
        rig_comply((site)->rig); \
        EACH_JOB (each, (site)->rig->core) \
            if (has_yielded(&each->job)) \
                buf_printf(&victims, "%s%d", victims.size ? " " : "", (int)each->job.id); \
        assert_built(&victims, expected); \
        assert_true(rig_runs((site)->rig, urgent)); \
    } while (0)

static void with_room_nobody_is_preempted(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set account pillar grp_tres.ncpus=4");
    submit(site, "b", "low", 2);
    fill(site, 2);
    int64_t urgent = submit(site, "a", "high", 2);
    assert_outcome(site, urgent, "");
}

static void an_idle_account_preempts_its_sibling(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set account pillar grp_tres.ncpus=4");
    int64_t low = submit(site, "b", "low", 4);
    fill(site, 0);
    int64_t urgent = submit(site, "a", "high", 2);
    assert_outcome(site, urgent, "1");
    rig_end(site->rig, urgent, OUTCOME_COMPLETED);
    rig_comply(site->rig);
    assert_true(rig_runs(site->rig, low));
}

static void no_more_are_taken_than_needed_and_none_from_outside(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set account pillar grp_tres.ncpus=5");
    for (int i = 0; i < 5; i++)
        submit(site, "b", "low", 1);
    submit(site, "far", "low", 3);
    fill(site, 0);
    int64_t urgent = submit(site, "a", "high", 3);
    int64_t victims = 0;
    rig_comply(site->rig);
    EACH_JOB (job, site->rig->core) {
        victims += has_yielded(&job->job);
        assert_true(!has_yielded(&job->job) || text_equal(job->job.account, "b"));
    }
    assert_int_equal(victims, 3);
    assert_true(rig_runs(site->rig, urgent));
}

static int64_t submit_array(const struct site *site, const char *account, const char *qos,
                            const char *indices)
{
    struct request request = request_in(account, qos, 1);
    request.job.array_indices = text_copy(indices);
    return rig_submit_as(site->rig, &as_ada, request);
}

static void array_tasks_preempt_and_yield(void **state)
{
    const struct site *site = *state;
    struct rig *rig = site->rig;
    assert_changed(rig, "set account pillar grp_tres.ncpus=4");
    int64_t low = submit_array(site, "b", "low", "1-6");
    fill(site, 0);
    int64_t urgent = submit_array(site, "a", "high", "1-3");
    rig_comply(rig);
    int64_t victims = 0;
    EACH_JOB (job, rig->core) {
        victims += has_yielded(&job->job);
        assert_true(!has_yielded(&job->job) || job->job.array.id == low);
    }
    assert_int_equal(victims, 3);
    assert_int_equal(job_find(rig->core, urgent)->started_tasks, 3);
}

static void low_waits_with_the_limit_as_its_reason(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set account pillar grp_tres.ncpus=4");
    int64_t high = submit(site, "b", "high", 4);
    fill(site, 0);
    int64_t low = submit(site, "a", "low", 1);
    int64_t equal = submit(site, "a", "high", 1);
    assert_outcome(site, high, "");
    assert_string_equal(rig_limit(site->rig, low), "account.grp_tres.ncpus");
    assert_string_equal(rig_limit(site->rig, equal), "account.grp_tres.ncpus");
}

static void a_limit_binds_two_levels_up(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set account org grp_tres.ncpus=4; set account a grp_tres.ncpus=9");
    submit(site, "far", "low", 4);
    fill(site, 0);
    int64_t urgent = submit(site, "a", "high", 1);
    assert_outcome(site, urgent, "1");
}

static void own_account_yields_when_both_are_full(const struct site *site, bool own_first)
{
    assert_changed(site->rig,
                   "set account pillar grp_tres.ncpus=4; set account a grp_tres.ncpus=2");
    submit(site, own_first ? "a" : "b", "low", 2);
    submit(site, own_first ? "b" : "a", "low", 2);
    fill(site, 0);
    int64_t urgent = submit(site, "a", "high", 2);
    assert_outcome(site, urgent, own_first ? "1" : "2");
}

static void own_account_yields_though_older(void **state)
{
    own_account_yields_when_both_are_full(*state, true);
}

static void own_account_yields_when_younger(void **state)
{
    own_account_yields_when_both_are_full(*state, false);
}

static void the_nearest_of_equals_yields(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set account org grp_jobs=3");
    submit(site, "b", "low", 2);
    submit(site, "a", "low", 2);
    submit(site, "far", "low", 2);
    fill(site, 0);
    int64_t urgent = submit(site, "a", "high", 2);
    assert_outcome(site, urgent, "2");
}

static void a_low_sibling_yields_before_a_middling_own_job(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set account pillar grp_tres.ncpus=4");
    submit(site, "b", "low", 2);
    submit(site, "a", "mid", 2);
    fill(site, 0);
    int64_t urgent = submit(site, "a", "high", 2);
    assert_outcome(site, urgent, "1");
}

static int64_t submit_licensed(const struct site *site, const char *account, const char *qos,
                               int64_t cpus)
{
    struct request request = request_in(account, qos, cpus);
    resources_ask(&request.job.demand.resources, "lic", "1");
    return rig_submit_as(site->rig, &as_ada, request);
}

/* Job 2 relieves both limits. With full nodes, the nearest gives one more CPU. */
static void one_set_relieves_two_limits_and_the_nodes(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set server restrict_res_to_release_on_suspend=lic");
    assert_changed(site->rig,
                   "set account org grp_tres.lic=2; set account pillar grp_tres.ncpus=5");
    submit_licensed(site, "far", "low", 2);
    submit_licensed(site, "b", "low", 2);
    submit(site, "b", "low", 2);
    fill(site, 0);
    int64_t urgent = submit_licensed(site, "a", "high", 3);
    assert_outcome(site, urgent, site->is_full ? "2 3" : "2");
}

static void two_urgent_jobs_share_no_victim_and_none_slips_in(void **state)
{
    const struct site *site = *state;
    struct rig *rig = site->rig;
    assert_changed(rig, "set account pillar grp_tres.ncpus=6");
    for (int i = 0; i < 3; i++)
        submit(site, "b", "low", 2);
    fill(site, 0);
    int64_t waiting = submit(site, "b", "low", 1);
    assert_changed(rig, "set server scheduling=false");
    int64_t first = submit(site, "a", "high", 2);
    int64_t second = submit(site, "a", "high", 2);
    assert_changed(rig, "set server scheduling=true");
    assert_outcome(site, first, "2 3");
    assert_true(rig_runs(rig, second));
    assert_int_equal(rig_job(rig, waiting)->run.number, 0);
}

static void lowering_relieves_no_limit(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set sched preempt_order=LH");
    assert_changed(site->rig, "set account pillar grp_tres.ncpus=4");
    int64_t low = submit(site, "b", "low", 4);
    fill(site, 0);
    int64_t urgent = submit(site, "a", "high", 2);
    assert_outcome(site, low, "");
    assert_int_equal(rig_job(site->rig, low)->run.yielding.restraint, METHOD_NONE);
    assert_string_equal(rig_limit(site->rig, urgent), "account.grp_tres.ncpus");
}

static void a_limit_on_memory_needs_more_than_suspension(void **state)
{
    const struct site *site = *state;
    assert_changed(site->rig, "set account pillar grp_tres.mem=2gb");
    for (int i = 0; i < 2; i++) {
        struct request request = request_in(i ? "a" : "b", i ? "high" : "low", 1);
        request.job.demand.chunks.items[0].mem = 2 * GIB;
        int64_t id = rig_submit_as(site->rig, &as_ada, request);
        assert_outcome(site, id, i ? "1" : "");
        fill(site, 0);
    }
    assert_int_equal(rig_job(site->rig, 1)->state, JOB_PENDING);
}

static const struct site sites[] = {
    {NULL, false, "R"}, {NULL, true, "R"}, {NULL, false, "SR"}, {NULL, true, "SR"}};

#define AT(test, at, label) \
    { \
#test label, test, open_site, close_site, (void *)&sites[at] \
    }
#define CASE(test) \
    AT(test, 0, " (idle, R)"), AT(test, 1, " (full, R)"), AT(test, 2, " (idle, S)"), \
        AT(test, 3, " (full, S)")

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(with_room_nobody_is_preempted),
        CASE(an_idle_account_preempts_its_sibling),
        CASE(no_more_are_taken_than_needed_and_none_from_outside),
        CASE(array_tasks_preempt_and_yield),
        CASE(low_waits_with_the_limit_as_its_reason),
        CASE(a_limit_binds_two_levels_up),
        CASE(own_account_yields_though_older),
        CASE(own_account_yields_when_younger),
        CASE(the_nearest_of_equals_yields),
        CASE(a_low_sibling_yields_before_a_middling_own_job),
        CASE(one_set_relieves_two_limits_and_the_nodes),
        CASE(two_urgent_jobs_share_no_victim_and_none_slips_in),
        CASE(lowering_relieves_no_limit),
        CASE(a_limit_on_memory_needs_more_than_suspension),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

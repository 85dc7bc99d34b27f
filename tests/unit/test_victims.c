/* Who may preempt whom, and the choice among them. */

#include "../random.h"
#include "urgent.h"

static void nobody_is_touched_in_vain(void **state)
{
    struct rig *rig = *state;
    set_order(rig, "R");
    rig_submit(rig, request_for(2, 4, 0));
    submit_urgent(rig, request_for(1, 4, 0));
    assert_int_equal(rig->core->cluster.scenes, 0);
    submit_urgent(rig, request_for(4, 4, 0));
    rig_submit(rig, request_for(2, 4, 0));
    assert_jobs(rig, "rrqq");
}

static void a_method_is_passed_over_if_it_does_not_free_what_is_short(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "LSR");
    rig_submit(rig, request_for(1, 2, 6 * GIB));
    rig_submit(rig, request_for(1, 2, GIB));
    submit_urgent(rig, request_for(1, 4, 4 * GIB));
    assert_jobs(rig, "eLq");
}

static void a_licences_holder_yields_wherever_it_runs(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "seat", "type=long flag=q");
    assert_set(rig, CONFIG_SERVER, "", "resources_available.seat", "1");
    struct request request = request_for(1, 1, 0);
    resources_ask(&request.job.demand.resources, "seat", "1");
    rig_submit(rig, request_for(1, 1, 0));
    int64_t holder = rig_submit(rig, request);
    request = request_for(1, 4, 0);
    resources_ask(&request.job.demand.resources, "seat", "1");
    submit_urgent(rig, request);
    assert_jobs(rig, "req");
    obey(rig, holder);
    assert_jobs(rig, "rqr");
}

static void each_victim_falls_to_its_own_next_method(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "SRD");
    for (int refusals = 0; refusals < 3; refusals++) {
        struct request request = request_for(1, 1, 0);
        request.job.suspendable = refusals < 1;
        request.job.rerunnable = refusals < 2;
        rig_submit(rig, request);
    }
    submit_urgent(rig, request_for(1, 4, 0));
    for (int64_t id = 1; id <= 3; id++)
        obey(rig, id);
    assert_jobs(rig, "Sqfr");
}

static void the_lowest_yields_whatever_it_loses(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    assert_created(rig, CONFIG_QUEUE, "middle",
                   "queue_type=execution preempt_tier=2 preempt_order=S enabled=true started=true");
    assert_set(rig, CONFIG_QUEUE, "express", "preempt_tier", "2");
    set_order(rig, "R");
    rig_submit(rig, request_for(1, 2, 0));
    rig_wait(rig, 1000);
    struct request request = request_for(1, 2, 0);
    request.job.queue = text_copy("middle");
    rig_submit(rig, request);
    submit_urgent(rig, request_for(1, 2, 0));
    assert_jobs(rig, "erq");
    submit_urgent(rig, request_for(1, 2, 0));
    assert_jobs(rig, "eSqq");
}

static void only_targets_and_named_hosts_yield(void **state)
{
    struct rig *rig = *state;
    set_order(rig, "R");
    for (int i = 0; i < 4; i++)
        rig_submit(rig, request_for(1, 4, (i + 1) * GIB));
    struct request request = request_for(1, 4, 0);
    request.job.demand.chunks.items[0].host = text_copy("n2");
    submit_urgent(rig, request);
    request = request_for(1, 4, 0);
    strings_add(&request.job.preempt_targets, "Resource_List.mem=3gb");
    submit_urgent(rig, request);
    assert_set(rig, CONFIG_QUEUE, "express", "preempt_targets", "queue=later");
    submit_urgent(rig, request_for(1, 4, 0));
    assert_jobs(rig, "reerqqq");
}

static void a_second_urgent_job_counts_on_what_the_first_leaves_over(void **state)
{
    struct rig *rig = *state;
    set_order(rig, "R");
    for (int i = 0; i < 4; i++)
        rig_submit(rig, request_for(1, 4, 0));
    for (int i = 0; i < 3; i++)
        submit_urgent(rig, request_for(1, 2, 0));
    assert_jobs(rig, "eerrqqq");
    obey(rig, 1);
    assert_jobs(rig, "qerrrrq");
}

static void only_the_runs_past_a_soft_limit_yield(void **state)
{
    struct rig *rig = *state;
    set_order(rig, "R");
    assert_set(rig, CONFIG_SERVER, "", "max_run_soft", "[u:PBS_GENERIC=2]");
    assert_set(rig, CONFIG_SCHED, "", "preempt_prio",
               "express_queue, normal_jobs, server_softlimits");
    for (int i = 0; i < 4; i++)
        rig_submit(rig, request_for(1, 4, 0));
    for (int i = 0; i < 3; i++) {
        struct request request = request_for(1, 4, 0);
        assert_int_equal(rig_ask(rig, &as_two, &request), ERR_NONE);
    }
    assert_jobs(rig, "rreeqqq");
    obey(rig, 3);
    obey(rig, 4);
    assert_jobs(rig, "rrqqrrq");
}

static void a_run_is_spared_if_its_owner_would_come_back_above(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(2, 4, 0);
    set_order(rig, "R");
    assert_set(rig, CONFIG_SERVER, "", "max_run_soft", "[u:one=1]");
    assert_set(rig, CONFIG_QUEUE, "workq", "max_run_res_soft.ncpus", "[u:two=1]");
    assert_set(rig, CONFIG_SCHED, "", "preempt_prio",
               "normal_jobs, queue_softlimits, server_softlimits");
    rig_submit(rig, request_for(2, 4, 0));
    rig_submit(rig, request_for(2, 4, 0));
    assert_int_equal(rig_ask(rig, &as_two, &request), ERR_NONE);
    assert_jobs(rig, "rrq");
}

static void asking_changes_nothing(void **state)
{
    struct rig *rig = *state;
    set_order(rig, "R");
    int64_t low = rig_submit(rig, request_for(4, 4, 0));
    rig_wait(rig, 100);
    struct request request = request_for(1, 1, 0);
    request.kind = REQUEST_TRY;
    request.job.queue = text_copy("express");
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_NONE);
    const struct victims *victims = &rig->reply.jobs.items[0].claim.victims;
    assert_int_equal(victims->count, 1);
    assert_true(victims->items[0].job == low && victims->items[0].lost == 1600);
    assert_jobs(rig, "r");
}

static void bad_settings_are_refused(void **state)
{
    static const char *const bad[][2] = {
        {"preempt_order", "SX"},        {"preempt_order", "SS"},       {"preempt_order", "S 50"},
        {"preempt_order", "S 5 R 9 D"}, {"preempt_timeout", "C=0"},    {"preempt_timeout", "X=1"},
        {"preempt_prio", "fast_jobs"},  {"checkpoint_action", "criu"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(rig_set(*state, CONFIG_SCHED, "", bad[i][0], bad[i][1]), ERR_BAD_VALUE);
}

/* ---- Against brute force ---- */

enum { MOST_RUNNING = 11, SEEDS = 1500 };

struct wish {
    int64_t chunks, cpus, mem, per_node;
};

static bool fits_without(const struct rig *rig, struct wish wish, unsigned gone)
{
    int64_t held = 0;
    VEC_EACH (node, &rig->core->cluster.nodes) {
        int64_t cpus = 4;
        int64_t mem = 8;
        VEC_EACH (tenant, &(*node)->node.tenants) {
            cpus -= gone >> tenant->job & 1 ? 0 : spans_size(&tenant->slots);
            mem -= gone >> tenant->job & 1 ? 0 : tenant->mem / GIB;
        }
        int64_t here = MIN_OF(cpus / wish.cpus, wish.mem ? mem / wish.mem : cpus);
        held += wish.per_node ? MIN_OF(here, wish.per_node) : here;
    }
    return held >= wish.chunks;
}

/* A second more than is lost, so that of two that lose nothing the smaller is cheaper. */
static int64_t cost_of(const struct rig *rig, unsigned gone)
{
    int64_t cost = 0;
    for (int64_t id = 1; id <= MOST_RUNNING; id++)
        if (gone >> id & 1)
            cost += job_amount(rig_job(rig, id), "ncpus") *
                    (rig->now - rig_job(rig, id)->run.started + 1);
    return cost;
}

/* Returns a bit for each job that runs and may be requeued. */
static unsigned fill(struct rig *rig, uint64_t *random)
{
    unsigned permitted = 0;
    for (int64_t id = 1; id <= MOST_RUNNING; id++) {
        struct request request =
            request_for(1 + random_one_in(random, 4), 1 + random_below(random, 2),
                        random_below(random, 3) * GIB);
        request.job.demand.per_node = 1;
        request.job.rerunnable = !random_one_in(random, 8);
        rig_submit(rig, request);
        if (rig_job(rig, id)->state == JOB_PENDING)
            assert_int_equal(rig_do(rig, &as_one, REQUEST_CANCEL, id), ERR_NONE);
        else
            permitted |= (unsigned)rig_job(rig, id)->rerunnable << id;
        rig_wait(rig, random_below(random, 200));
    }
    return permitted;
}

/* True if victims were needed, and found. */
static bool compare_with_brute_force(struct rig *rig, uint64_t random)
{
    unsigned permitted = fill(rig, &random);
    struct wish wish = {1 + random_below(&random, 3), 1 + random_below(&random, 4),
                        random_below(&random, 7), random_below(&random, 2)};
    int64_t least = UNSET;
    unsigned chosen = 0;
    for (unsigned gone = 0; gone <= permitted; gone += 2)
        if (!(gone & ~permitted) && fits_without(rig, wish, gone) &&
            (least == UNSET || cost_of(rig, gone) < least))
            least = cost_of(rig, gone);
    struct request request = request_for(wish.chunks, wish.cpus, wish.mem * GIB);
    request.kind = REQUEST_TRY;
    request.job.queue = text_copy("express");
    request.job.demand.per_node = wish.per_node;
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_NONE);
    VEC_EACH (victim, &rig->reply.jobs.items[0].claim.victims)
        chosen |= 1U << victim->job;
    assert_int_equal(cost_of(rig, chosen), MAX_OF(least, 0));
    assert_true(least == UNSET || fits_without(rig, wish, chosen));
    return chosen;
}

static void the_choice_loses_as_little_as_any(void **unused)
{
    int found = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        void *rig;
        urgent_set_up(&rig);
        set_order(rig, "R");
        found += compare_with_brute_force(rig, seed);
        rig_tear_down(&rig);
    }
    assert_true(found > SEEDS / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        URGENT_TEST(nobody_is_touched_in_vain),
        URGENT_TEST(a_method_is_passed_over_if_it_does_not_free_what_is_short),
        URGENT_TEST(a_licences_holder_yields_wherever_it_runs),
        URGENT_TEST(each_victim_falls_to_its_own_next_method),
        URGENT_TEST(the_lowest_yields_whatever_it_loses),
        URGENT_TEST(only_targets_and_named_hosts_yield),
        URGENT_TEST(a_second_urgent_job_counts_on_what_the_first_leaves_over),
        URGENT_TEST(only_the_runs_past_a_soft_limit_yield),
        URGENT_TEST(a_run_is_spared_if_its_owner_would_come_back_above),
        URGENT_TEST(asking_changes_nothing),
        URGENT_TEST(bad_settings_are_refused),
        cmocka_unit_test(the_choice_loses_as_little_as_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

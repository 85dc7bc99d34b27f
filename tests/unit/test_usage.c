/* Usage, its decay and fair share, across restarts. */

#include "account_rig.h"

#define TREE "create account org; create account a,b parent=org; create account a/ada,b/bob"

enum { HOUR = 3600, DAY = 24 * HOUR };

struct record {
    enum record_kind kind;
    void *object;
};

/* What the core has had stored, for a new core to start from. */
static struct {
    VEC_FIELDS(struct record);
} disk;

static void erase(size_t at)
{
    object_free(record_schemas[disk.items[at].kind], disk.items[at].object);
    free(disk.items[at].object);
    VEC_REMOVE(&disk, at);
}

static void *copy_of(enum record_kind kind, const void *object)
{
    void *copy = mem_alloc(1, record_schemas[kind]->size);
    object_copy(record_schemas[kind], copy, object);
    ATTR_EACH (attr, record_schemas[kind])
        if (attr->flags & ATTR_DERIVED)
            attr_reset(attr, copy);
    return copy;
}

/* Every record's first attribute is its key. */
static void take_effect(void *context, const struct effect *effect)
{
    rig_take_effect(context, effect);
    if (effect->kind != EFFECT_SAVE && effect->kind != EFFECT_DELETE)
        return;
    const struct attr *key = record_schemas[effect->record]->attrs;
    for (size_t i = disk.count; i-- > 0;)
        if (disk.items[i].kind == effect->record &&
            attr_compare(key, disk.items[i].object, effect->object) == 0)
            erase(i);
    if (effect->kind == EFFECT_SAVE)
        *VEC_ADD(&disk) = (struct record){effect->record, copy_of(effect->record, effect->object)};
}

static void load(struct core *core, enum record_kind kind)
{
    for (size_t i = 0; i < disk.count; i++) {
        void *copy = disk.items[i].kind == kind ? copy_of(kind, disk.items[i].object) : NULL;
        assert_true(!copy || core_load(core, kind, copy));
        free(copy);
    }
}

static void restart(struct rig *rig, int64_t away)
{
    static const enum record_kind kinds[] = {RECORD_SETTINGS, RECORD_RESOURCE, RECORD_QUEUE,
                                             RECORD_NODE,     RECORD_QOS,      RECORD_ACCOUNT,
                                             RECORD_USER,     RECORD_BALANCE,  RECORD_JOB};
    int64_t last_job_id = rig->core->last_job_id;
    core_free(rig->core);
    rig->now += away;
    rig->core =
        core_new(&(struct core_options){"head", .emit = take_effect, .context = rig}, rig->now);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        load(rig->core, kinds[i]);
    core_start(rig->core, last_job_id);
    rig_hello(rig, "n1", "first", NULL);
}

/* One node, at the start of an hour. */
static int set_up(void **state)
{
    rig_set_up(state);
    struct rig *rig = *state;
    restart(rig, HOUR - rig->now % HOUR);
    assert_changed(rig, TREE);
    assert_changed(rig, "set sched fairshare_half_life=0");
    return 0;
}

static int tear_down(void **state)
{
    while (disk.count)
        erase(0);
    VEC_FREE(&disk);
    return rig_tear_down(state);
}

/* Of all periods, or of the one that starts then. */
static int64_t stored(const char *figure, int64_t start)
{
    int64_t total = 0;
    VEC_EACH (record, &disk) {
        const struct usage_row *row = record->object;
        if (record->kind == RECORD_USAGE && (!start || row->start == start))
            total += figure ? figures_get(&row->seconds, figure) : row->runs;
    }
    return total;
}

static int64_t raw_usage(struct rig *rig, const char *name)
{
    return rig_account(rig, name)->fair_share.raw_usage;
}

static void use(struct rig *rig, const struct identity *who, int64_t cpus, int64_t seconds)
{
    int64_t id = rig_submit_as(rig, who, request_in(NULL, NULL, cpus));
    assert_true(rig_runs(rig, id));
    rig->now += seconds;
    rig_end(rig, id, OUTCOME_COMPLETED);
}

static void a_run_is_charged_as_it_goes_and_only_once(void **state)
{
    struct rig *rig = *state;
    int64_t began = rig->now;
    int64_t id = rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 2));
    rig_wait(rig, 1000);
    assert_int_equal(stored("ncpus", 0), 2000);
    rig_wait(rig, 100);
    restart(rig, 3000);
    restart(rig, 0);
    rig_end(rig, id, OUTCOME_COMPLETED);
    restart(rig, 500);
    assert_int_equal(raw_usage(rig, "org"), 2 * 4100);
    assert_int_equal(stored("ncpus", began), 2 * HOUR);
    assert_int_equal(stored("ncpus", began + HOUR), 2 * 500);
    assert_int_equal(stored(NULL, 0), 1);
}

static void a_late_result_takes_back_what_was_overcharged(void **state)
{
    struct rig *rig = *state;
    int64_t began = rig->now;
    int64_t id = rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1));
    rig_wait(rig, 2 * HOUR);
    restart(rig, 0);
    rig_report(rig, "n1",
               (struct part_status){id, 1, .outcome = OUTCOME_COMPLETED, .ended = began + 60});
    assert_int_equal(raw_usage(rig, "a/ada"), 60);
    assert_int_equal(stored(BILLING, began), 60);
    assert_int_equal(stored(BILLING, 0), 60);
}

static void suspended_time_is_free_and_each_run_counts(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 1));
    rig_wait(rig, 100);
    for (enum request_kind kind = REQUEST_SUSPEND; kind <= REQUEST_RESUME; kind++) {
        struct request request = request_about(kind, id);
        request.keeper = KEEPER_OPERATOR;
        assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
        rig_comply(rig);
        rig_wait(rig, kind == REQUEST_SUSPEND ? 5000 : 20);
    }
    assert_int_equal(rig_do(rig, &as_root, REQUEST_REQUEUE, id), ERR_NONE);
    rig_comply(rig);
    rig_wait(rig, 3);
    rig_end(rig, id, OUTCOME_COMPLETED);
    assert_int_equal(stored("ncpus", 0), 123);
    assert_int_equal(stored(NULL, 0), 2);
}

static void weights_and_the_usage_factor_set_the_price(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(rig_change(rig, &as_root, "set queue workq billing_weights=mem=1x"),
                     ERR_BAD_VALUE);
    assert_changed(rig, "set queue workq billing_weights=ncpus=0.5,mem=0.25gb");
    assert_changed(rig, "set qos normal usage_factor=3");
    struct request request = request_for(1, 1, 4 * GIB);
    request.job.demand.exclusive = true;
    int64_t id = rig_submit_as(rig, &as_ada, request);
    rig_wait(rig, 100);
    rig_end(rig, id, OUTCOME_COMPLETED);
    assert_int_equal(raw_usage(rig, "a"), (2 + 1) * 3 * 100);
    assert_int_equal(stored(BILLING, 0), 900);
    assert_int_equal(stored("ncpus", 0), 400);
    assert_int_equal(stored("mem", 0), 4096 * 100);
}

static void usage_halves_whether_or_not_the_server_runs(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "set qos normal flags=no_decay");
    use(rig, &as_ada, 4, 200);
    rig_wait(rig, DAY);
    assert_changed(rig, "set sched fairshare_half_life=24:00:00");
    rig_wait(rig, DAY);
    assert_int_equal(raw_usage(rig, "org"), 400);
    restart(rig, DAY);
    assert_int_equal(raw_usage(rig, "org"), 200);
    rig_wait(rig, INT64_C(2000) * DAY);
    use(rig, &as_bob, 1, 10);
    assert_int_equal(raw_usage(rig, "org"), 10);
    const struct qos *qos = rig_list(rig, &as_root, TOPIC_QOS)->qos.items;
    assert_int_equal(figures_get(&qos->load.used_seconds, "ncpus"), 810);
}

static void usage_moves_with_an_account_and_outlives_it(void **state)
{
    struct rig *rig = *state;
    use(rig, &as_ada, 1, 100);
    use(rig, &as_bob, 1, 30);
    assert_changed(rig, "set account a parent=root");
    assert_int_equal(raw_usage(rig, "org"), 30);
    assert_changed(rig, "delete account b");
    restart(rig, 0);
    assert_int_equal(raw_usage(rig, "org"), 30);
    assert_changed(rig, "set account org raw_usage=0");
    restart(rig, 0);
    assert_int_equal(raw_usage(rig, "root"), 100);
    assert_int_equal(stored("ncpus", 0), 130);
}

static void a_budget_runs_out_and_comes_back_by_decay(void **state)
{
    struct rig *rig = *state;
    use(rig, &as_ada, 4, 120);
    assert_changed(rig, "set account org grp_tres_mins.ncpus=10");
    restart(rig, 0);
    int64_t id = rig_submit_as(rig, &as_bob, request_lasting(1, 1, 300));
    assert_string_equal(rig_limit(rig, id), "account.grp_tres_mins.ncpus");
    assert_true(rig_runs(rig, rig_submit_as(rig, &as_bob, request_lasting(1, 1, 120))));
    rig_end(rig, id + 1, OUTCOME_COMPLETED);
    assert_changed(rig, "set sched fairshare_half_life=01:00:00");
    rig_wait(rig, HOUR / 2);
    assert_false(rig_runs(rig, id));
    rig_wait(rig, HOUR / 2);
    assert_true(rig_runs(rig, id));
}

static void running_minutes_free_up_as_they_pass(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "set account a grp_tres_run_mins.ncpus=90");
    rig_submit_as(rig, &as_ada, request_lasting(1, 1, HOUR));
    int64_t id = rig_submit_as(rig, &as_ada, request_lasting(1, 1, HOUR));
    rig_wait(rig, 1400);
    assert_false(rig_runs(rig, id));
    rig_wait(rig, 400);
    assert_true(rig_runs(rig, id));
}

static int64_t percent(struct rig *rig, const char *name)
{
    return rig_account(rig, name)->fair_share.factor / (FLOAT_UNIT / 100);
}

static void an_account_that_has_used_less_goes_first_with_all_its_users(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "create account a/eve");
    use(rig, &as_ada, 1, 100);
    use(rig, &as_bob, 1, 60);
    assert_int_equal(percent(rig, "root/root"), 100);
    assert_int_equal(percent(rig, "b/bob"), 75);
    assert_int_equal(percent(rig, "a/eve"), 50);
    assert_int_equal(percent(rig, "a/ada"), 25);
    assert_changed(rig, "set account a shares=2");
    assert_int_equal(percent(rig, "b/bob"), 25);
    assert_changed(rig, "set account a,b shares_of_parent=true");
    assert_int_equal(percent(rig, "a/eve"), 75);
    assert_int_equal(percent(rig, "b/bob"), 50);
}

static void users_take_turns(struct rig *rig)
{
    struct buf order = {0};
    for (int i = 0; i < 6; i++)
        rig_submit_as(rig, i < 3 ? &as_ada : &as_bob, request_in(NULL, NULL, 4));
    for (int64_t turn = 0; turn < 6; turn++) {
        int64_t id = rig_node(rig, "n1")->node.tenants.items[0].job;
        buf_printf(&order, "%d", (int)id);
        rig_wait(rig, 10 + 2 * (turn > 0));
        rig_end(rig, id, OUTCOME_COMPLETED);
    }
    assert_built(&order, "142536");
}

static void waiting_jobs_are_reordered_by_usage(void **state)
{
    users_take_turns(*state);
}

static void a_formula_can_use_the_factor(void **state)
{
    assert_set(*state, CONFIG_SERVER, "", "job_sort_formula", "fairshare_factor + qos_factor");
    users_take_turns(*state);
}

static void qos_outweighs_fair_share(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "create qos fast priority=50; create qos top priority=100;"
                        "set account a qos+=fast priority=7");
    int64_t first = rig_submit_as(rig, &as_ada, request_in(NULL, NULL, 4));
    rig_submit_as(rig, &as_bob, request_in(NULL, NULL, 4));
    int64_t fast = rig_submit_as(rig, &as_ada, request_in(NULL, "fast", 4));
    assert_int_equal(rig_look(rig, &as_ada, fast)->factors.total, 50000 + 10000 + 7);
    rig_wait(rig, 100);
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_true(rig_runs(rig, fast));
}

#define USAGE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        USAGE_TEST(a_run_is_charged_as_it_goes_and_only_once),
        USAGE_TEST(a_late_result_takes_back_what_was_overcharged),
        USAGE_TEST(suspended_time_is_free_and_each_run_counts),
        USAGE_TEST(weights_and_the_usage_factor_set_the_price),
        USAGE_TEST(usage_halves_whether_or_not_the_server_runs),
        USAGE_TEST(usage_moves_with_an_account_and_outlives_it),
        USAGE_TEST(a_budget_runs_out_and_comes_back_by_decay),
        USAGE_TEST(running_minutes_free_up_as_they_pass),
        USAGE_TEST(an_account_that_has_used_less_goes_first_with_all_its_users),
        USAGE_TEST(waiting_jobs_are_reordered_by_usage),
        USAGE_TEST(a_formula_can_use_the_factor),
        USAGE_TEST(qos_outweighs_fair_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

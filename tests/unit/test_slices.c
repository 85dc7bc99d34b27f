/* The scheduler's indexes against tests of every node, and its slices against whole passes. */

#include "../random.h"
#include "reserving.h"
#include "sched/line.h"
#include "sched/pass.h"
#include "sched/promise.h"
#include "urgent.h"

enum { NODES = 12, MOST_TURNS = 10000 };

static struct rig *open_rig(int64_t slice, int64_t depth)
{
    struct rig *rig;
    urgent_set_up((void **)&rig);
    for (int i = 5; i <= NODES; i++) {
        char *name = text_format("n%d", i);
        rig_hello(rig, name, "first", NULL);
        free(name);
    }
    rig->core->cluster.planning->slice = slice;
    rig->core->cluster.settings.backfill_depth = depth;
    return rig;
}

/* Returns how many more turns that took. */
static int catch_up(struct rig *rig)
{
    int turns = 0;
    for (; core_is_behind(rig->core); turns++) {
        assert_true(turns < MOST_TURNS);
        rig_wait(rig, 0);
    }
    return turns;
}

static struct request draw_job(uint64_t *random)
{
    int64_t chunks = 1 + random_below(random, random_one_in(random, 4) ? NODES : 2);
    int64_t cpus = 1 + random_below(random, 4);
    struct request request = request_lasting(chunks, cpus, 100 * (1 + random_below(random, 6)));
    request.job.demand.chunks.items[0].mem = random_below(random, 3) * GIB;
    request.job.demand.per_node = random_below(random, 2);
    request.job.demand.exclusive = random_one_in(random, 8);
    request.job.priority = random_below(random, 2);
    return request;
}

static void end_some(struct rig *rig, uint64_t *random)
{
    for (int64_t id = 1; id <= rig->core->last_job_id; id++) {
        const struct live_job *live = job_find(rig->core, id);
        if (live && live->job.state == JOB_RUNNING &&
            (random_one_in(random, 12) || live->expected_end <= rig->now))
            rig_end(rig, id, OUTCOME_COMPLETED);
    }
}

static void stir(struct rig *rig, uint64_t *random)
{
    rig_wait(rig, random_one_in(random, 3) ? random_below(random, 60) : 0);
    end_some(rig, random);
    for (int64_t i = random_below(random, 3); i > 0; i--)
        rig_submit(rig, draw_job(random));
    if (!random_one_in(random, 6))
        return;
    int64_t from = 10 + random_below(random, 900);
    int64_t nodes = 1 + random_below(random, 3);
    rig_try_reserve(rig, request_to_reserve(rig, from, 100, nodes, 1 + random_below(random, 4)));
}

/* With no index. */
static bool nodes_hold(const struct cluster *cluster, const struct live_job *job,
                       const struct sweep *sweep, int64_t start)
{
    const struct shape *shape = job->shape;
    struct trial trial = {cluster,       shape, job->queue,
                          VIEW_CALENDAR, sweep, start + shape->duration};
    int64_t held = 0;
    VEC_EACH (node, &cluster->nodes) {
        struct room room;
        struct obstacle why;
        if (room_on(&trial, *node, false, &room, &why))
            held += room_holds(&trial, *node, &room, 0, 0, 1, &why);
    }
    return held >= demand_chunks(&shape->demand);
}

static void ignore_end(struct sweep *sweep, const struct use *use)
{
}

static int64_t earliest_start(struct cluster *cluster, const struct live_job *job, int64_t now)
{
    struct sweep sweep = sweep_start(&cluster->calendar, now);
    sweep.hear_end = ignore_end;
    while (!nodes_hold(cluster, job, &sweep, sweep.time))
        assert_true(sweep_advance(&sweep));
    return sweep.time;
}

static const struct rank last = {.urgency = INT64_MIN};

/* Returns how many fitted. Those that it books stand in the way of the later ones. */
static int compare_with_every_node(struct rig *rig, size_t depth)
{
    struct cluster *cluster = &rig->core->cluster;
    int fitted = 0;
    blocked_book_ahead(cluster, &last, depth, rig->now);
    promises_index(cluster, rig->now);
    for (struct live_job *job = line_seek(cluster, NULL); job; job = line_next_shape(job)) {
        int64_t work = UNLIMITED;
        struct plan plan;
        bool fits = plan_now(cluster, job->shape, rig->now, &plan);
        assert_int_equal(fits, nodes_hold(cluster, job, NULL, rig->now));
        placement_free(&plan.placement);
        fitted += fits;
        if (job->job.id % 4)
            continue;
        int64_t start = earliest_start(cluster, job, rig->now);
        assert_true(plan_and_book(cluster, job->shape, rig->now, &work, &plan));
        assert_int_equal(plan.start, start);
        placement_free(&plan.placement);
    }
    calendar_drop_bookings(&cluster->calendar);
    return fitted;
}

static void the_indexes_miss_no_room(void **state)
{
    int fitted = 0;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct rig *rig = open_rig(seed % 2 ? 40 : 0, 3);
        uint64_t random = seed;
        for (int step = 0; step < 60; step++) {
            stir(rig, &random);
            fitted += compare_with_every_node(rig, (size_t)step % 4);
        }
        rig_tear_down((void **)&rig);
    }
    assert_true(fitted > 20);
}

/* These are so small that every booking is kept, and so stays on the same nodes. */
static void a_pass_in_slices_starts_what_a_whole_one_does(void **state)
{
    int turns = 0;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        struct rig *rigs[] = {open_rig(0, 2), open_rig((int64_t)seed, 2)};
        for (size_t side = 0; side < 2; side++) {
            uint64_t random = seed;
            assert_set(rigs[side], CONFIG_SERVER, "", "scheduling", "false");
            for (int i = 0; i < 60; i++)
                rig_submit(rigs[side], draw_job(&random));
            assert_set(rigs[side], CONFIG_SERVER, "", "scheduling", "true");
            turns += catch_up(rigs[side]);
        }
        EACH_JOB (job, rigs[0]->core)
            assert_int_equal(object_compare(&job_schema, &job->job, rig_job(rigs[1], job->job.id)),
                             0);
        rig_tear_down((void **)&rigs[0]);
        rig_tear_down((void **)&rigs[1]);
    }
    assert_true(turns > 100);
}

/* Gives it only the turns that it asks for. */
static void leave_alone(struct rig *rig)
{
    catch_up(rig);
    for (int turns = 0; pass_next_due(&rig->core->cluster, rig->now) < INT64_MAX; turns++) {
        assert_true(turns < MOST_TURNS);
        rig_wait(rig, core_next_wake(rig->core) - rig->now);
        catch_up(rig);
    }
}

static void refuse_start(void *context, struct live_job *job, const struct plan *plan)
{
    fail_msg("job %d was left waiting", (int)job->job.id);
}

static void stale_promises_leave_no_job_waiting_for_long(void **state)
{
    size_t promises = 0;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct rig *rig = open_rig((int64_t)seed * 4, 1);
        struct cluster *cluster = &rig->core->cluster;
        uint64_t random = seed;
        for (int step = 1; step <= 60; step++) {
            stir(rig, &random);
            if (step % 6)
                continue;
            leave_alone(rig);
            promises += cluster->calendar.sheaves.count;
            pass_forgo(cluster);
            cluster->is_stuck = false;
            cluster->planning->slice = 0;
            pass_run(cluster, rig->now, refuse_start, NULL, NULL);
            cluster->planning->slice = (int64_t)seed * 4;
        }
        rig_tear_down((void **)&rig);
    }
    assert_true(promises > 50);
}

static void a_promise_is_kept_and_is_renewed_after_an_early_end(void **state)
{
    struct rig *rig = open_rig(8, 1);
    int64_t first = rig_submit(rig, request_lasting(6, 4, 1000));
    rig_submit(rig, request_lasting(5, 4, 100));
    int64_t head = rig_submit(rig, request_lasting(NODES, 4, 100));
    int64_t too_long = rig_submit(rig, request_lasting(1, 1, 2000));
    catch_up(rig);
    const struct live_job *live = job_find(rig->core, head);
    int64_t began = rig->now;
    assert_int_equal(promise_find(&rig->core->cluster, live)->estimate.start, began + 1000);
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_int_equal(promise_find(&rig->core->cluster, live)->estimate.start, began + 1000);
    leave_alone(rig);
    assert_true(rig->now <= began + LONGEST_MEMO);
    assert_int_equal(promise_find(&rig->core->cluster, live)->estimate.start, began + 100);
    assert_int_equal(rig_job(rig, too_long)->state, JOB_PENDING);
    rig_tear_down((void **)&rig);
}

static void a_search_for_victims_that_was_put_off_is_made_in_the_end(void **state)
{
    struct rig *rig = open_rig(8, 1);
    set_order(rig, "R");
    int64_t victim = rig_submit(rig, request_lasting(6, 4, 1000));
    struct request request = request_lasting(6, 4, 1000);
    request.job.rerunnable = false;
    int64_t fixed = rig_submit(rig, request);
    submit_urgent(rig, request_lasting(NODES, 4, 100));
    catch_up(rig);
    rig_end(rig, fixed, OUTCOME_COMPLETED);
    assert_int_equal(rig_job(rig, victim)->state, JOB_RUNNING);
    leave_alone(rig);
    assert_int_equal(rig_job(rig, victim)->state, JOB_ENDING);
    rig_tear_down((void **)&rig);
}

static void metering_goes_on_over_the_next_seconds(void **state)
{
    struct rig *rig = open_rig(80, 1);
    for (int i = 0; i < 20; i++)
        rig_submit(rig, request_lasting(1, 1, 1000));
    catch_up(rig);
    rig_wait(rig, 300);
    assert_int_equal(rig_job(rig, 1)->run.charged, 300);
    assert_int_equal(rig_job(rig, 20)->run.charged, UNSET);
    for (int i = 0; i < 10; i++)
        rig_wait(rig, core_next_wake(rig->core) - rig->now);
    assert_in_range(rig_job(rig, 20)->run.charged, 301, 310);
    rig_tear_down((void **)&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_indexes_miss_no_room),
        cmocka_unit_test(a_pass_in_slices_starts_what_a_whole_one_does),
        cmocka_unit_test(stale_promises_leave_no_job_waiting_for_long),
        cmocka_unit_test(a_promise_is_kept_and_is_renewed_after_an_early_end),
        cmocka_unit_test(a_search_for_victims_that_was_put_off_is_made_in_the_end),
        cmocka_unit_test(metering_goes_on_over_the_next_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "../random.h"
#include "core/run.h"
#include "rig.h"
#include "sched/line.h"
#include "sched/pass.h"

static int64_t submit(struct rig *rig, int64_t chunks, int64_t cpus, int64_t walltime)
{
    return rig_submit(rig, request_lasting(chunks, cpus, walltime));
}

static bool runs(const struct rig *rig, int64_t id)
{
    return rig_job(rig, id)->state == JOB_RUNNING;
}

static int64_t estimated_wait(struct rig *rig, int64_t id)
{
    assert_int_equal(rig_do(rig, &as_two, REQUEST_WHY, id), ERR_NONE);
    int64_t start = rig->reply.jobs.items[0].estimate.start;
    return start ? start - rig->now : UNSET;
}

static void a_later_job_starts_only_if_it_delays_nobody(void **state)
{
    struct rig *rig = *state;
    submit(rig, 2, 4, 100);
    int64_t head = submit(rig, 3, 4, 100);
    assert_true(runs(rig, submit(rig, 1, 2, 1000)));
    assert_true(runs(rig, submit(rig, 1, 2, 0)));
    int64_t too_long = submit(rig, 1, 1, 101);
    assert_false(runs(rig, too_long));
    assert_true(runs(rig, submit(rig, 1, 1, 100)));
    assert_int_equal(estimated_wait(rig, head), 100);
    assert_int_equal(estimated_wait(rig, too_long), 200);
}

static void depth_protects_more_jobs_and_fcfs_lets_none_pass(void **state)
{
    struct rig *rig = *state;
    submit(rig, 3, 4, 100);
    submit(rig, 2, 4, 100);
    submit(rig, 4, 4, 100);
    assert_set(rig, CONFIG_SERVER, "", "backfill_depth", "2");
    int64_t long_job = submit(rig, 1, 1, 201);
    assert_set(rig, CONFIG_SCHED, "", "policy", "fcfs");
    int64_t short_job = submit(rig, 1, 1, 1);
    assert_false(runs(rig, long_job) || runs(rig, short_job));
    assert_set(rig, CONFIG_SCHED, "", "policy", "easy");
    assert_true(runs(rig, short_job) && !runs(rig, long_job));
    assert_set(rig, CONFIG_SERVER, "", "backfill_depth", "1");
    assert_true(runs(rig, long_job));
}

static void a_job_shrinks_to_fit_and_regains_its_time_when_requeued(void **state)
{
    struct rig *rig = *state;
    submit(rig, 3, 4, 600);
    submit(rig, 4, 4, 600);
    struct request request = request_lasting(1, 1, 3600);
    request.job.min_walltime = 601;
    assert_false(runs(rig, rig_submit(rig, request)));
    request = request_lasting(1, 1, 3600);
    request.job.min_walltime = 60;
    int64_t id = rig_submit(rig, request);
    assert_int_equal(rig->orders.items[0].steering.walltime, 600);
    rig_wait(rig, 590);
    assert_int_equal(rig_do(rig, &as_one, REQUEST_REQUEUE, id), ERR_NONE);
    rig_end(rig, id, OUTCOME_REQUEUED);
    assert_int_equal(rig_job(rig, id)->walltime, 3600);
}

static void a_soft_walltime_plans_but_does_not_stop_the_job(void **state)
{
    struct rig *rig = *state;
    struct request request = request_lasting(4, 4, 1000);
    request.job.soft_walltime = 300;
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_READ_ONLY);
    request = request_lasting(4, 4, 1000);
    request.job.soft_walltime = 300;
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_int_equal(rig->orders.items[0].steering.walltime, 1000);
    int64_t next = submit(rig, 1, 1, 10);
    assert_int_equal(estimated_wait(rig, next), 300);
    rig_wait(rig, 300);
    assert_int_equal(estimated_wait(rig, next), 300);
    rig_wait(rig, 300);
    assert_int_equal(estimated_wait(rig, next), 400);
}

/* Ends the job that fills the cluster, and returns the one of the ids that then does. */
static int64_t next_to_run(struct rig *rig, int64_t running)
{
    rig_end(rig, running, OUTCOME_COMPLETED);
    return rig_node(rig, "n1")->node.tenants.items[0].job;
}

static int64_t submit_to(struct rig *rig, const char *queue, int64_t priority)
{
    struct request request = request_lasting(4, 4, 100);
    request.job.queue = text_copy(queue);
    request.job.priority = priority;
    return rig_submit(rig, request);
}

static void order_is_queue_then_job_then_age_until_a_job_starves(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_QUEUE, "fast", "queue_type=e enabled=t started=t priority=1");
    int64_t first = submit_to(rig, "workq", 0);
    int64_t low = submit_to(rig, "workq", -1);
    rig_wait(rig, 10);
    int64_t old = submit_to(rig, "workq", 0);
    submit_to(rig, "workq", 0);
    int64_t high = submit_to(rig, "workq", 5);
    int64_t fast = submit_to(rig, "fast", -5);
    assert_int_equal(next_to_run(rig, first), fast);
    assert_int_equal(next_to_run(rig, fast), high);
    assert_int_equal(next_to_run(rig, high), old);
    submit_to(rig, "fast", 9);
    rig_wait(rig, 86400 - 10);
    assert_int_equal(next_to_run(rig, old), low);
}

static void a_formula_orders_jobs_and_follows_the_time(void **state)
{
    struct rig *rig = *state;
    const char *formula = "max(eligible_time - 600, 0) * (1 - job_priority) + 2 ** job_priority";
    assert_int_equal(rig_set(rig, CONFIG_SERVER, "", "job_sort_formula", "ncpsu"), ERR_BAD_VALUE);
    assert_int_equal(rig_set(rig, CONFIG_SERVER, "", "job_sort_formula", "(1"), ERR_BAD_VALUE);
    assert_set(rig, CONFIG_SERVER, "", "job_sort_formula", formula);
    int64_t first = submit_to(rig, "workq", 0);
    int64_t patient = submit_to(rig, "workq", 0);
    int64_t eager = submit_to(rig, "workq", 1);
    submit_to(rig, "workq", 1);
    assert_int_equal(next_to_run(rig, first), eager);
    rig_wait(rig, 700);
    assert_int_equal(next_to_run(rig, eager), patient);
}

static void size_can_count_and_jobs_can_change_places(void **state)
{
    struct rig *rig = *state;
    int64_t first = submit(rig, 4, 4, 100);
    int64_t narrow = submit(rig, 4, 3, 100);
    int64_t twin = submit(rig, 4, 3, 100);
    int64_t wide = submit(rig, 4, 4, 100);
    assert_set(rig, CONFIG_SCHED, "", "size_weight", "60");
    assert_int_equal(next_to_run(rig, first), wide);
    struct request request = request_about(REQUEST_SWAP, narrow);
    VEC_ADD(&request.targets)->id = twin;
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_NONE);
    assert_int_equal(next_to_run(rig, wide), twin);
}

/* ---- Random workloads ---- */

static struct request draw_request(uint64_t *random, bool plain)
{
    struct request request =
        request_for(1 + random_below(random, 4), 1 + random_below(random, 4), 0);
    struct demand *demand = &request.job.demand;
    request.job.walltime = 10 * (1 + random_below(random, 6));
    demand->chunks.items[0].mem = random_below(random, 3) * 2 * GIB;
    demand->per_node = random_below(random, 2);
    demand->exclusive = random_one_in(random, 8);
    if (random_one_in(random, 4))
        resources_ask(&demand->resources, "licence", "1");
    if (plain)
        return request;
    request.job.priority = random_below(random, 2);
    request.job.walltime *= !random_one_in(random, 10);
    request.job.min_walltime = random_one_in(random, 6) ? 5 : 0;
    demand->chunks.items[0].cpus += random_one_in(random, 20);
    return request;
}

static void offer_licences(struct rig *rig)
{
    assert_created(rig, CONFIG_RESOURCE, "licence", "type=long flag=q");
    assert_set(rig, CONFIG_SERVER, "", "resources_available.licence", "2");
}

/* Ends one job that is due, or with `early` any; false if there is none. */
static bool end_one(struct rig *rig, bool early)
{
    EACH_JOB (live, rig->core) {
        const struct job *job = &live->job;
        if (job->state == JOB_RUNNING &&
            (early || (job->walltime && job->run.started + job->walltime <= rig->now))) {
            rig_end(rig, job->id, OUTCOME_COMPLETED);
            return true;
        }
    }
    return false;
}

static int compare_ranks(const void *a, const void *b)
{
    return rank_compare(&(*(struct live_job *const *)a)->rank,
                        &(*(struct live_job *const *)b)->rank);
}

/* Every ready job in turn, with no index, no early end and no lazy booking. */
static void full_pass(struct rig *rig, size_t depth)
{
    struct cluster *cluster = &rig->core->cluster;
    struct live_job *ready[512];
    const struct shape *endless[MOST_ENDLESS];
    size_t endless_count = 0;
    size_t count = 0;
    EACH_JOB (job, rig->core)
        if (job->shape)
            ready[count++] = job;
    qsort(ready, count, sizeof(struct live_job *), compare_ranks);
    for (size_t i = 0; i < count; i++) {
        int64_t work = UNLIMITED;
        const struct shape *shape = ready[i]->shape;
        bool may_book = depth > 0;
        struct plan plan;
        for (size_t j = 0; j < endless_count; j++)
            may_book = may_book && endless[j] != shape;
        if (plan_now(cluster, shape, rig->now, &plan)) {
            run_start(rig->core, ready[i], &plan);
        } else if (may_book && plan_and_book(cluster, shape, rig->now, &work, &plan)) {
            if (plan.start >= FOREVER && endless_count < MOST_ENDLESS)
                endless[endless_count++] = shape;
            else
                depth--;
        }
        placement_free(&plan.placement);
    }
    calendar_drop_bookings(&cluster->calendar);
}

static void set_scheduling(struct rig *rig, bool on)
{
    rig->core->cluster.settings.scheduling = on;
}

static void compare_passes(struct rig *rigs[2], uint64_t seed)
{
    size_t depth = 1 + seed % 3;
    for (size_t side = 0; side < 2; side++) {
        offer_licences(rigs[side]);
        rigs[side]->core->cluster.settings.backfill_depth = (int64_t)depth;
        set_scheduling(rigs[side], false);
    }
    for (uint64_t step = 0; step < 150; step++) {
        for (size_t side = 0; side < 2; side++) {
            uint64_t random = seed * 1000 + step;
            rig_wait(rigs[side], random_below(&random, 6));
            while (end_one(rigs[side], random_one_in(&random, 4)))
                continue;
            for (int64_t i = random_below(&random, 3); i > 0; i--)
                rig_submit(rigs[side], draw_request(&random, false));
        }
        pass_run(&rigs[0]->core->cluster, rigs[0]->now, run_start, NULL, rigs[0]->core);
        full_pass(rigs[1], depth);
        EACH_JOB (job, rigs[0]->core)
            assert_int_equal(object_compare(&job_schema, &job->job, rig_job(rigs[1], job->job.id)),
                             0);
    }
}

static void the_indexed_pass_does_what_a_full_one_does(void **state)
{
    for (uint64_t seed = 1; seed <= 60; seed++) {
        struct rig *rigs[2];
        rig_set_up((void **)&rigs[0]);
        rig_set_up((void **)&rigs[1]);
        rigs[1]->core->options.most_awake = SIZE_MAX; /* so that the full pass sees every job */
        compare_passes(rigs, seed);
        rig_tear_down((void **)&rigs[0]);
        rig_tear_down((void **)&rigs[1]);
    }
}

/* Ends come before the pass of their second, as they do when jobs end at their walltime. */
static int64_t check_promises(struct rig *rig, uint64_t random)
{
    int64_t promised[1024] = {0};
    int64_t promises = 0;
    offer_licences(rig);
    for (int step = 0; step < 600; step++) {
        set_scheduling(rig, false);
        rig_wait(rig, 1);
        while (end_one(rig, random_one_in(&random, 20)))
            continue;
        if (random_one_in(&random, 6))
            rig_submit(rig, draw_request(&random, true));
        pass_run(&rig->core->cluster, rig->now, run_start, NULL, rig->core);
        const struct live_job *head = line_seek(&rig->core->cluster, NULL);
        int64_t id = head ? head->job.id : 0;
        if (head && !promised[id]) {
            promised[id] = rig->now + estimated_wait(rig, id);
            promises++;
        }
        assert_true(!head || promised[id] > rig->now);
    }
    return promises;
}

static void the_first_blocked_job_starts_by_its_estimate(void **state)
{
    int64_t promises = 0;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        void *rig;
        rig_set_up(&rig);
        promises += check_promises(rig, seed);
        rig_tear_down(&rig);
    }
    assert_true(promises > 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_later_job_starts_only_if_it_delays_nobody),
        RIG_TEST(depth_protects_more_jobs_and_fcfs_lets_none_pass),
        RIG_TEST(a_job_shrinks_to_fit_and_regains_its_time_when_requeued),
        RIG_TEST(a_soft_walltime_plans_but_does_not_stop_the_job),
        RIG_TEST(order_is_queue_then_job_then_age_until_a_job_starves),
        RIG_TEST(a_formula_orders_jobs_and_follows_the_time),
        RIG_TEST(size_can_count_and_jobs_can_change_places),
        cmocka_unit_test(the_indexed_pass_does_what_a_full_one_does),
        cmocka_unit_test(the_first_blocked_job_starts_by_its_estimate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

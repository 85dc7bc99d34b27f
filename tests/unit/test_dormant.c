/* Dormant jobs: that nobody can tell, and that they are indeed dormant. */

#include "../random.h"
#include "../recount.h"
#include "account_rig.h"
#include "core/dormant.h"
#include "reserving.h"
#include "urgent.h"

enum { SEEDS = 24, STEPS = 250 };

/* One of two cores that get the same events. */
struct side {
    struct rig *rig;
    uint64_t random;
    struct buf told;  /* the replies and orders of one step, */
    uint64_t saved;   /* and a sum over its saved jobs, whose order does not matter */
    struct buf bytes; /* reused */
};

static void listen(void *context, const struct effect *effect)
{
    struct side *side = context;
    rig_take_effect(side->rig, effect);
    if (effect->kind == EFFECT_REPLY || effect->kind == EFFECT_ORDER)
        codec_encode(effect->kind == EFFECT_REPLY ? &reply_schema : &order_schema, effect->object,
                     0, &side->told);
    if (effect->kind == EFFECT_SAVE && effect->record == RECORD_JOB) {
        buf_clear(&side->bytes);
        codec_encode(&job_schema, effect->object, 0, &side->bytes);
        side->saved += bytes_hash(side->bytes.data, side->bytes.size);
    }
}

static int64_t pick(struct side *side, int64_t bound)
{
    return random_below(&side->random, bound);
}

static int64_t any_job(struct side *side)
{
    return 1 + pick(side, side->rig->core->last_job_id);
}

static void add_dependency(struct side *side, struct job *job)
{
    static const enum dependency_kind kinds[] = {DEPEND_AFTER, DEPEND_AFTER_OK, DEPEND_AFTER_ANY,
                                                 DEPEND_SINGLETON};
    struct dependency *dependency = objects_add(&dependency_schema, &job->depend.list);
    dependency->kind = kinds[pick(side, COUNT_OF(kinds))];
    dependency->job = dependency->kind == DEPEND_SINGLETON ? 0 : any_job(side);
}

/* A few jobs that are alike, in the ways that let them sleep. */
static void submit(struct side *side)
{
    struct rig *rig = side->rig;
    int64_t kind = pick(side, 10);
    int64_t size = 1 + pick(side, 2);
    const struct identity *who = pick(side, 2) ? &as_ada : &as_one;
    const struct reservations *reservations = rig->core->cluster.reservations;
    for (int64_t left = 1 + pick(side, 4); left > 0; left--) {
        int64_t seconds = kind == 0 ? 0 : 100 * (size + pick(side, 3));
        struct request request = request_lasting(size + pick(side, 2), 2 + pick(side, 2), seconds);
        struct job *job = &request.job;
        job->name = text_format("name%d", (int)pick(side, 3));
        job->comment = pick(side, 2) ? text_format("%d", (int)pick(side, 100)) : NULL;
        job->holds = kind == 1 ? HOLD_USER : 0;
        job->begin = kind == 2 || pick(side, 20) == 0 ? rig->now + pick(side, 200) : 0;
        if (kind == 3 || kind == 4)
            job->queue = text_copy(kind == 3 ? "route" : "express");
        if (kind == 5 && reservations->count)
            job->queue = text_copy(reservations->items[0]->reservation.queue);
        if (kind == 6)
            add_dependency(side, job);
        rig_ask(rig, who, &request);
    }
}

static void end_a_job(struct side *side)
{
    struct ints started = {0};
    EACH_JOB (job, side->rig->core)
        if (job->job.state == JOB_RUNNING || job->job.state == JOB_ENDING)
            *VEC_ADD(&started) = job->job.id;
    if (started.count)
        rig_end(side->rig, started.items[pick(side, (int64_t)started.count)],
                pick(side, 4) ? OUTCOME_COMPLETED : OUTCOME_FAILED);
    VEC_FREE(&started);
}

static void change_a_job(struct side *side)
{
    static const enum request_kind kinds[] = {REQUEST_CANCEL,  REQUEST_HOLD,  REQUEST_RELEASE,
                                              REQUEST_RELEASE, REQUEST_ALTER, REQUEST_SWAP};
    struct request request = request_about(kinds[pick(side, COUNT_OF(kinds))], any_job(side));
    VEC_ADD(&request.targets)->id = any_job(side);
    request.holds = HOLD_USER;
    request.job.name = text_copy("name0");
    request.job.priority = pick(side, 2);
    strings_add(&request.changed, pick(side, 2) ? "name" : "priority");
    rig_ask(side->rig, &as_root, &request);
}

static void look(struct side *side)
{
    static const enum request_kind kinds[] = {REQUEST_LIST_JOBS, REQUEST_WHY};
    struct request request = request_about(REQUEST_LIST_JOBS, 0);
    if (pick(side, 2))
        *VEC_ADD(&request.filter.uids) = as_ada.uid;
    request.with_estimates = pick(side, 4) == 0;
    rig_ask(side->rig, &as_one, &request);
    rig_do(side->rig, &as_root, kinds[pick(side, COUNT_OF(kinds))], any_job(side));
    rig_do(side->rig, &as_root, REQUEST_LIST_CLUSTER, 0);
    rig_list(side->rig, &as_root, TOPIC_ACCOUNTS);
}

static void configure(struct side *side)
{
    static const char *const changes[] = {
        "set sched policy=fcfs",
        "set sched policy=easy",
        "set sched policy=responsive",
        "set sched size_weight=60",
        "set sched size_weight=0",
        "set sched size_weight=0",
        "set server job_sort_formula=ncpus+job_priority",
        "set server job_sort_formula",
        "set server job_sort_formula",
        "set server query_other_jobs=false",
        "set server query_other_jobs=true",
        "set queue workq started=false",
        "set queue workq started=true",
        "set queue workq started=true",
        "set queue workq max_queuable=40",
        "set queue workq max_queuable",
        "set queue workq resources_min.walltime=200",
        "set queue workq resources_min.walltime",
        "set queue workq resources_max.ncpus=6",
        "set queue workq resources_max.ncpus",
        "set queue workq max_queued_res.ncpus=[o:PBS_ALL=200]",
        "set queue workq max_queued_res.ncpus",
        "set account a grp_tres.ncpus=7",
        "set account a max_wall=300",
        "set qos normal min_tres.ncpus=3",
        "set qos normal min_tres.ncpus",
        "set account a grp_jobs=2",
        "set account a grp_submit_jobs=60",
        "delete account a/ada",
    };
    /* A refusal names some job as an example. */
    if (rig_change(side->rig, &as_root, changes[pick(side, COUNT_OF(changes))]) == ERR_BUSY)
        buf_clear(&side->told);
}

static void reserve(struct side *side)
{
    if (side->rig->core->cluster.reservations->count == 0) {
        struct request request = request_to_reserve(side->rig, 300, 300, 2, 4);
        strings_add(&request.reservation.users, "*");
        rig_ask(side->rig, &as_root, &request);
    }
}

static void pass_time(struct side *side)
{
    int64_t jump = pick(side, 12) ? 0 : pick(side, 400) - 200;
    side->rig->now += pick(side, 40) + jump;
    rig_step(side->rig, (struct event){jump ? EVENT_TICK : EVENT_SCHEDULE, .jump = jump});
}

static void open_side(struct side *side, uint64_t seed, size_t most_awake)
{
    *side = (struct side){.random = seed};
    urgent_set_up((void **)&side->rig);
    struct core_options *options = &side->rig->core->options;
    options->most_awake = most_awake;
    options->emit = listen;
    options->context = side;
    assert_changed(side->rig, "create account a; create account a/ada; create account a/one");
    assert_changed(side->rig, "set sched max_starve=500 preempt_order=R");
    assert_changed(side->rig, "create queue route queue_type=route route_destinations=workq "
                              "enabled=true started=true");
}

static void close_side(struct side *side)
{
    rig_tear_down((void **)&side->rig);
    buf_free(&side->told);
    buf_free(&side->bytes);
}

static void the_same_events_have_the_same_effects(void **state)
{
    static void (*const acts[])(struct side *) = {
        submit,    submit,       submit,       end_a_job, end_a_job, end_a_job, end_a_job,
        pass_time, change_a_job, change_a_job, look,      configure, reserve,   pass_time,
    };
    size_t most_dormant = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct side sides[2];
        open_side(&sides[0], seed, 1 + seed % 2 * 5);
        open_side(&sides[1], seed, SIZE_MAX);
        for (int step = 0; step < STEPS; step++) {
            for (struct side *side = sides; side < sides + 2; side++) {
                buf_clear(&side->told);
                acts[pick(side, COUNT_OF(acts))](side);
            }
            if (sides[0].saved != sides[1].saved || sides[0].told.size != sides[1].told.size ||
                memcmp(buf_text(&sides[0].told), buf_text(&sides[1].told), sides[0].told.size) != 0)
                fail_msg("seed %d differs at step %d", (int)seed, step);
            size_t dormant = sides[1].rig->core->jobs.count - sides[0].rig->core->jobs.count;
            most_dormant = MAX_OF(most_dormant, dormant);
        }
        assert_null(recount_limits(sides[0].rig->core));
        close_side(&sides[0]);
        close_side(&sides[1]);
    }
    assert_true(most_dormant > 30);
}

static void submit_many(struct rig *rig, int count, int64_t begin)
{
    for (int i = 0; i < count; i++) {
        struct request request = request_for(4, 4, 0);
        request.job.name = text_format("sweep%d", i);
        request.job.begin = begin;
        rig_submit(rig, request);
    }
}

static void listings_and_new_settings_wake_no_job(void **state)
{
    struct rig *rig = *state;
    submit_many(rig, 100, 0);
    size_t awake = rig->core->jobs.count;
    assert_true(awake < 10);
    rig->core->options.most_awake = SIZE_MAX;
    assert_int_equal(rig_do(rig, &as_one, REQUEST_LIST_JOBS, 0), ERR_NONE);
    assert_int_equal(rig->reply.jobs.count, 100);
    assert_string_equal(rig_look(rig, &as_one, 51)->name, "sweep50");
    assert_changed(rig, "set queue workq priority=5");
    assert_int_equal(rig->core->jobs.count, awake);
    assert_int_equal(rig->core->cluster.settings.tally.queued, 99);
}

static void jobs_that_fall_due_together_take_several_turns(void **state)
{
    struct rig *rig = *state;
    const struct tally *tally = &rig->core->cluster.settings.tally;
    submit_many(rig, 1200, rig->now + 10);
    rig_wait(rig, 10);
    assert_true(core_is_behind(rig->core) && tally->waiting > 0 && rig_runs(rig, 1));
    assert_int_equal(tally->waiting + tally->queued, 1199);
    rig_wait(rig, 0);
    assert_false(core_is_behind(rig->core));
    assert_int_equal(tally->queued, 1199);
    assert_true(rig->core->jobs.count < 10);
}

static void jobs_of_many_sizes_and_lengths_sleep_together(void **state)
{
    struct rig *rig = *state;
    uint64_t random = 1;
    rig_submit(rig, request_lasting(3, 4, 1000));
    for (int i = 0; i < 500; i++)
        rig_submit(rig, request_lasting(2 + random_below(&random, 3), 4,
                                        2000 + random_below(&random, 5000)));
    assert_true(rig->core->jobs.count < 40);
    assert_int_equal(rig->core->cluster.settings.tally.queued, 500);
    rig_submit(rig, request_lasting(1, 4, 900));
    assert_true(rig_runs(rig, 502));
}

static void a_formula_may_put_the_newest_first(void **state)
{
    struct rig *rig = *state;
    for (int i = 0; i < 10; i++) {
        submit_many(rig, 1, 0);
        rig_wait(rig, 1);
    }
    assert_changed(rig, "set server job_sort_formula=-eligible_time");
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_true(rig_runs(rig, 10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_events_have_the_same_effects),
        RIG_TEST(listings_and_new_settings_wake_no_job),
        RIG_TEST(jobs_that_fall_due_together_take_several_turns),
        RIG_TEST(jobs_of_many_sizes_and_lengths_sleep_together),
        RIG_TEST(a_formula_may_put_the_newest_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

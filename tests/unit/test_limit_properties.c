/* Random trees, limits and jobs, against a model that knows nothing of budgets. */

#include <inttypes.h>

#include "../random.h"
#include "account_rig.h"

enum { ACCOUNTS = 7, MOST_JOBS = 9, CLUSTER_CPUS = 16, SEEDS = 400, STORMS = 40, STEPS = 60 };
enum { CPUS, LICENCES, JOBS, MEASURES };
enum { LOW, MID, HIGH, GRADES };

static const char *const grades[] = {"low", "mid", "high"};

struct sketch {
    int64_t account;
    int64_t grade;
    int64_t takes[MEASURES];
    int64_t age;
};

/* Account 0 is the top. */
struct forest {
    int64_t parent[ACCOUNTS];
    int64_t limit[ACCOUNTS][MEASURES];
};

static struct forest random_forest(uint64_t *random)
{
    static const int64_t most[MEASURES] = {12, 5, 5};
    struct forest forest;
    for (int64_t a = 0; a < ACCOUNTS; a++) {
        forest.parent[a] = a ? random_below(random, a) : UNSET;
        for (size_t m = 0; m < MEASURES; m++)
            forest.limit[a][m] =
                random_one_in(random, 3) ? 2 + random_below(random, most[m]) : UNLIMITED;
    }
    return forest;
}

static struct rig *plant(const struct forest *forest, const char *order)
{
    static const char *const names[] = {"grp_tres.ncpus", "grp_tres.lic", "grp_jobs"};
    struct buf text = {0};
    void *state;
    rig_set_up(&state);
    struct rig *rig = state;
    assert_set(rig, CONFIG_SCHED, "", "preempt_order", order);
    assert_changed(rig, "create resource lic type=long flag=q");
    buf_add_text(&text, "create qos low priority=1; create qos mid priority=2 preempt=low;"
                        "create qos high priority=3 preempt=low,mid;"
                        "set account root qos+=low,mid,high");
    for (int64_t a = 0; a < ACCOUNTS; a++) {
        buf_printf(&text, ";create account a%" PRId64 "/ada;create account a%" PRId64, a, a);
        if (a)
            buf_printf(&text, " parent=a%" PRId64, forest->parent[a]);
        for (size_t m = 0; m < MEASURES; m++)
            if (forest->limit[a][m] != UNLIMITED)
                buf_printf(&text, " %s=%" PRId64, names[m], forest->limit[a][m]);
    }
    assert_changed(rig, buf_text(&text));
    buf_free(&text);
    return rig;
}

static void fell(struct rig *rig)
{
    void *state = rig;
    rig_tear_down(&state);
}

static struct sketch random_sketch(uint64_t *random, int64_t top_grade)
{
    struct sketch sketch = {random_below(random, ACCOUNTS)};
    sketch.grade = random_below(random, top_grade + 1);
    sketch.takes[CPUS] = 1 + random_below(random, 4);
    sketch.takes[LICENCES] = random_below(random, 3);
    sketch.takes[JOBS] = 1;
    sketch.age = 1 + random_below(random, 5000);
    return sketch;
}

static struct request request_from(const struct sketch *sketch)
{
    char account[] = {'a', (char)('0' + sketch->account), '\0'};
    char licences[] = {(char)('0' + sketch->takes[LICENCES]), '\0'};
    struct request request = request_in(account, grades[sketch->grade], sketch->takes[CPUS]);
    resources_ask(&request.job.demand.resources, "lic", licences);
    return request;
}

/* Whether the jobs whose bits are set could all run at once. */
static bool all_fit(const struct forest *forest, const struct sketch *jobs, unsigned set)
{
    int64_t used[ACCOUNTS][MEASURES] = {{0}};
    bool fits = true;
    for (size_t i = 0; set >> i; i++)
        for (int64_t a = jobs[i].account; set >> i & 1 && a != UNSET; a = forest->parent[a])
            for (size_t m = 0; m < MEASURES; m++)
                fits = fits && (used[a][m] += jobs[i].takes[m]) <= forest->limit[a][m];
    return fits && used[0][CPUS] <= CLUSTER_CPUS;
}

/* Jobs that run, and after them the urgent one. */
struct tableau {
    struct forest forest;
    struct sketch jobs[MOST_JOBS + 1];
    size_t count;
};

static struct tableau random_tableau(uint64_t *random)
{
    struct tableau t = {random_forest(random)};
    for (int tries = 0; tries < 40 && t.count < MOST_JOBS; tries++) {
        t.jobs[t.count] = random_sketch(random, random_one_in(random, 4) ? HIGH : MID);
        t.count += all_fit(&t.forest, t.jobs, (2U << t.count) - 1);
    }
    t.jobs[t.count] = random_sketch(random, HIGH);
    t.jobs[t.count].grade = random_one_in(random, 4) ? MID : HIGH;
    t.jobs[t.count].takes[CPUS] += random_below(random, 4);
    return t;
}

static bool fits_without(const struct tableau *t, unsigned victims)
{
    return all_fit(&t->forest, t->jobs, ((2U << t->count) - 1) & ~victims);
}

/* The jobs get their ids in a random order, but always start at the same times. Returns the set of
 * victims, or UNSET if the urgent job does not get to run. */
static int64_t play(const struct tableau *t, uint64_t *random)
{
    struct rig *rig = plant(&t->forest, "R");
    int64_t ids[MOST_JOBS] = {0};
    int64_t victims = 0;
    for (size_t left = t->count; left > 0; left--) {
        size_t i = (size_t)random_below(random, (int64_t)t->count);
        while (ids[i])
            i = (i + 1) % t->count;
        struct request request = request_from(&t->jobs[i]);
        request.job.holds = HOLD_USER;
        ids[i] = rig_submit_as(rig, &as_ada, request);
    }
    for (size_t i = 0; i < t->count; i++) {
        struct request release = request_about(REQUEST_RELEASE, ids[i]);
        release.holds = HOLD_USER;
        rig_ask(rig, &as_ada, &release);
        assert_true(rig_runs(rig, ids[i]));
        rig_wait(rig, t->jobs[i].age);
    }
    int64_t urgent = rig_submit_as(rig, &as_ada, request_from(&t->jobs[t->count]));
    for (size_t i = 0; i < t->count; i++)
        victims |= (int64_t)(rig_job(rig, ids[i])->state == JOB_ENDING) << i;
    rig_comply(rig);
    bool runs = rig_runs(rig, urgent);
    assert_true(runs || victims == 0);
    fell(rig);
    return runs ? victims : UNSET;
}

static unsigned below(const struct tableau *t, int64_t grade)
{
    unsigned set = 0;
    for (size_t i = 0; i < t->count; i++)
        set |= (unsigned)(t->jobs[i].grade < grade) << i;
    return set;
}

static const char *fault_in(const struct tableau *t, int64_t victims)
{
    unsigned permitted = below(t, t->jobs[t->count].grade);
    unsigned taken = (unsigned)victims;
    if (victims == UNSET)
        return fits_without(t, permitted) ? "a set of victims was missed" : NULL;
    if (taken & ~permitted || !fits_without(t, taken))
        return "the victims are not permitted, or not enough";
    if (fits_without(t, below(t, MID)) && taken & ~below(t, MID))
        return "a middling job yielded where low ones would do";
    for (size_t i = 0; i < t->count; i++)
        if (taken >> i & 1 && fits_without(t, taken & ~(1U << i)))
            return "a victim could have been spared";
    return NULL;
}

static void victims_are_found_minimal_and_the_same_in_any_order(void **state)
{
    int with_victims = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed;
        struct tableau t = random_tableau(&random);
        int64_t victims = play(&t, &random);
        const char *fault = fault_in(&t, victims);
        if (!fault && victims > 0 && play(&t, &random) != victims)
            fault = "other ids gave other victims";
        if (fault)
            fail_msg("seed %" PRIu64 ": %s", seed, fault);
        with_victims += victims > 0;
    }
    assert_true(with_victims > SEEDS / 4);
}

/* A suspended job keeps its licences, and one that is ending keeps all that it had. */
static bool is_within_limits(const struct forest *forest, const struct rig *rig)
{
    int64_t used[ACCOUNTS][MEASURES] = {{0}};
    bool fits = true;
    EACH_JOB (live, rig->core) {
        const struct job *job = &live->job;
        const struct yielding *yielding = &job->run.yielding;
        bool is_frozen =
            yielding->restraint == METHOD_SUSPEND && yielding->obeyed == METHOD_SUSPEND;
        int64_t takes[] = {is_frozen ? 0 : job_amount(job, "ncpus"), job_amount(job, "lic"),
                           !is_frozen};
        if (job->state != JOB_RUNNING && job->state != JOB_ENDING)
            continue;
        for (int64_t a = job->account[1] - '0'; a != UNSET; a = forest->parent[a])
            for (size_t m = 0; m < MEASURES; m++)
                fits = fits && (used[a][m] += takes[m]) <= forest->limit[a][m];
    }
    return fits;
}

static void stir(struct rig *rig, uint64_t *random)
{
    int64_t id = 1 + random_below(random, rig->core->last_job_id);
    int64_t action = rig->core->last_job_id ? random_below(random, 10) : 0;
    if (action < 4) {
        struct sketch sketch = random_sketch(random, HIGH);
        struct request request = request_from(&sketch);
        request.job.demand.exclusive = random_one_in(random, 8);
        request.job.array_indices = random_one_in(random, 6) ? text_copy("1-3") : NULL;
        request.job.walltime = random_one_in(random, 3) ? 0 : 1000 + sketch.age;
        rig_submit_as(rig, &as_ada, request);
    } else if (action < 5) {
        rig_do(rig, &as_ada, REQUEST_CANCEL, id);
    } else if (action < 6 && rig_runs(rig, id)) {
        rig_end(rig, id, OUTCOME_COMPLETED);
    } else if (action < 7) {
        assert_changed(rig, "set account root description=refiled");
        rig_wait(rig, 1);
    } else {
        for (int64_t i = 0; i < rig->core->last_job_id; i++)
            if (rig_obey_once(rig, 1 + (id + i) % rig->core->last_job_id))
                break;
    }
}

static void no_start_takes_use_over_a_limit(void **state)
{
    static const char *const orders[] = {"R", "SR", "LSD"};
    for (uint64_t seed = 1; seed <= STORMS * COUNT_OF(orders); seed++) {
        uint64_t random = seed;
        struct forest forest = random_forest(&random);
        struct rig *rig = plant(&forest, orders[seed % COUNT_OF(orders)]);
        for (int step = 0; step < STEPS; step++) {
            stir(rig, &random);
            if (!is_within_limits(&forest, rig) || recount_limits(rig->core))
                fail_msg("seed %" PRIu64 ", step %d: %s", seed, step,
                         recount_limits(rig->core) ? "a counter is wrong" : "over a limit");
        }
        fell(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(victims_are_found_minimal_and_the_same_in_any_order),
        cmocka_unit_test(no_start_takes_use_over_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

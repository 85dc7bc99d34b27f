/* Steps in the core: placement, waiting, ties to clients, routes, and preemption. */

#include <stdio.h>
#include <string.h>

#include "../random.h"
#include "core/jobs.h"
#include "core/step_state.h"
#include "model/step_plan.h"
#include "urgent.h"

#define DEMAND(...) ((struct step_demand){.relative = UNSET, __VA_ARGS__})
#define HOSTS(...) \
    { \
        (char *[]){__VA_ARGS__}, COUNT_OF(((char *[]){__VA_ARGS__})) \
    }

static char n1[] = "n1", n2[] = "n2", n4[] = "n4";

static int64_t next_link = 2 * RIG_CLIENT;

/* The reply is blank if it is deferred. */
static enum error_code ask_on(struct rig *rig, int64_t link, const struct identity *who,
                              struct request request)
{
    object_free(&reply_schema, &rig->reply);
    rig_step(rig, (struct event){EVENT_REQUEST, 0, link, who, &request});
    return rig->reply.error.code;
}

static struct request step_request(enum request_kind kind, int64_t job, struct step_demand demand)
{
    static char key[32];
    struct request request = request_about(kind, 0);
    snprintf(key, sizeof key, "%d", (int)next_link);
    request.step = (struct step){job, 1, .key = key, .demand = demand};
    return request;
}

/* On a new connection, `next_link`. */
static enum error_code start(struct rig *rig, int64_t job, struct step_demand demand)
{
    next_link++;
    return ask_on(rig, next_link, &as_one, step_request(REQUEST_START_STEP, job, demand));
}

static void end_step(struct rig *rig, int64_t job, int64_t id, int64_t exit_code)
{
    struct step_status status = {id, {100}, .exit_code = exit_code};
    struct strings hosts = {0};
    status.outcome = exit_code ? OUTCOME_FAILED : OUTCOME_COMPLETED;
    step_hosts(&step_find(rig->core, job, 1, id)->step, &hosts);
    VEC_EACH (host, &hosts)
        rig_report(rig, *host,
                   (struct part_status){job, 1, .usage = {1000}, .steps = {&status, 1}});
    strings_free(&hosts);
}

static size_t running(const struct rig *rig, int64_t job)
{
    return stage_find(rig->core, job)->running.count;
}

/* Five CPUs and 5 GiB: four on n1 and one on n2. */
static int64_t uneven_job(struct rig *rig)
{
    int64_t job = rig_submit(rig, request_for(5, 1, GIB));
    assert_placed(rig, job, "n1:4 n2:1");
    return job;
}

static void tasks_are_laid_out_as_asked(void **state)
{
    const struct {
        struct step_demand demand;
        const char *layout;
    } cases[] = {
        {DEMAND(.tasks = 5), "n1:0-3 n2:4"},
        {DEMAND(.tasks = 2), "n1:0 n2:1"},
        {DEMAND(.tasks = 0), "n1:0 n2:1"},
        {DEMAND(.tasks = 2, .max_nodes = 1), "n1:0-1"},
        {DEMAND(.tasks = 2, .per_node = 2), "n1:0-1"},
        {DEMAND(.tasks = 4, .distribution = DISTRIBUTE_CYCLIC), "n1:0,2-3 n2:1"},
        {DEMAND(.tasks = 5, .distribution = DISTRIBUTE_PLANE, .plane = 2), "n1:0-1,3-4 n2:2"},
        {DEMAND(.tasks = 7, .overcommit = true), "n1:0-4 n2:5-6"},
        {DEMAND(.tasks = 2, .cpus_per_task = 2), "n1:0-1"},
        {DEMAND(.tasks = 1, .hosts = HOSTS(n2)), "n2:0"},
        {DEMAND(.tasks = 1, .excluded_hosts = HOSTS(n1)), "n2:0"},
        {{.tasks = 1, .relative = 1}, "n2:0"},
        {DEMAND(.distribution = DISTRIBUTE_ARBITRARY, .hosts = HOSTS(n1, n2, n1)), "n1:0,2 n2:1"},
    };
    struct rig *rig = *state;
    int64_t job = uneven_job(rig);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf layout = {0};
        assert_int_equal(start(rig, job, cases[i].demand), ERR_NONE);
        assert_int_equal(rig->reply.steps.items->id, i);
        VEC_EACH (part, &rig->reply.steps.items->parts) {
            struct buf tasks = {0};
            spans_format(&part->tasks, &tasks);
            buf_printf(&layout, "%s%s:%s", layout.size ? " " : "", part->node, buf_text(&tasks));
            buf_free(&tasks);
        }
        assert_built(&layout, cases[i].layout);
        end_step(rig, job, (int64_t)i, 0);
    }
}

static void what_can_never_fit_is_refused_with_the_numbers(void **state)
{
    const struct {
        struct step_demand demand;
        const char *text;
    } cases[] = {
        {DEMAND(.tasks = 6), "needs 6 CPUs, and the job has 5"},
        {DEMAND(.tasks = 1, .cpus_per_task = 5), "needs 5 CPUs on n1, where the job has 4"},
        {DEMAND(.min_nodes = 3), "needs 3 nodes, and may use only 2"},
        {DEMAND(.per_node = 2), "needs 2 CPUs on n2, where the job has 1"},
        {DEMAND(.hosts = HOSTS(n4)), "does not have n4"},
        {DEMAND(.tasks = 1, .mem_per_node = 7 * GIB), "needs 7gb on n1, where the job has 4gb"},
        {DEMAND(.tasks = 4, .mem_per_cpu = 2 * GIB), "only 2 of 4 tasks fit"},
        {DEMAND(.tasks = 1, .gpus = 1), "needs 1 GPUs on n1, where the job has 0"},
    };
    struct rig *rig = *state;
    int64_t job = uneven_job(rig);
    start(rig, job, DEMAND(.tasks = 5));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(start(rig, job, cases[i].demand), ERR_UNFIT);
        if (!strstr(rig->reply.error.text, cases[i].text))
            fail_msg("%s", rig->reply.error.text);
    }
}

static void steps_share_a_job_or_wait_their_turn(void **state)
{
    struct rig *rig = *state;
    int64_t job = rig_submit(rig, request_for(4, 1, GIB));
    for (int i = 0; i < 3; i++)
        start(rig, job, DEMAND(.tasks = 1, .cpus_per_task = 2, .exact = true));
    assert_int_equal(rig->reply.steps.count, 0);
    start(rig, job, DEMAND(.tasks = 4, .overlap = true));
    assert_int_equal(running(rig, job), 3);

    next_link++;
    struct request at_once = step_request(REQUEST_START_STEP, job, DEMAND(.tasks = 1));
    at_once.immediate = true;
    assert_int_equal(ask_on(rig, next_link, &as_one, at_once), ERR_NO_ROOM);

    end_step(rig, job, 0, 3);
    assert_int_equal(rig->reply.steps.items->id, 3);
    assert_int_equal(step_find(rig->core, job, 1, 0)->step.outcome, OUTCOME_FAILED);
    start(rig, job, DEMAND(.tasks = 1));
    rig_do(rig, &as_one, REQUEST_CANCEL, job);
    assert_int_equal(rig->reply.error.code, ERR_JOB_FINISHED);
    rig_end(rig, job, OUTCOME_CANCELLED);
    assert_int_equal(step_find(rig->core, job, 1, 3)->step.outcome, OUTCOME_CANCELLED);
    assert_null(stage_find(rig->core, job));
}

static void only_the_client_and_the_nodes_reach_a_stream(void **state)
{
    struct rig *rig = *state;
    int64_t job = uneven_job(rig);
    struct request request = step_request(REQUEST_START_STEP, job, DEMAND(.tasks = 2));
    assert_set(rig, CONFIG_SERVER, "", "operators", "two@head");
    assert_int_equal(ask_on(rig, 7777, &as_two, request), ERR_DENIED);
    assert_set(rig, CONFIG_SERVER, "", "managers", "two@head,root@n1");
    assert_int_equal(ask_on(rig, 7777, &as_two, request), ERR_DENIED);
    struct identity on_node = {UID_NODE_ROOT, 0, as_root.user, as_root.group, n1, .remote = true};
    assert_int_equal(ask_on(rig, 7777, &on_node, request), ERR_DENIED);
    start(rig, job, DEMAND(.tasks = 2));
    struct stream_address second = {job, 1, 0, 1};
    int64_t agent = rig_node(rig, n2)->link;
    assert_int_equal(steps_route(rig->core, next_link, &second), agent);
    assert_int_equal(steps_route(rig->core, agent, &second), next_link);
    assert_int_equal(steps_route(rig->core, rig_node(rig, n1)->link, &second), 0);
    assert_int_equal(steps_route(rig->core, next_link, &(struct stream_address){job, 1, 0, 2}), 0);

    request = step_request(REQUEST_REJOIN_STEP, job, DEMAND());
    assert_int_equal(ask_on(rig, 7777, &as_two, request), ERR_UNKNOWN_STEP);
    request.step.key = (char *)"a guess";
    assert_int_equal(ask_on(rig, 7777, &as_one, request), ERR_UNKNOWN_STEP);
    assert_int_equal(steps_route(rig->core, 7777, &second), 0);
    rig_do(rig, &as_one, REQUEST_LIST_STEPS, job);
    assert_null(rig->reply.steps.items[1].key);
}

static void a_step_ends_with_its_client_unless_that_was_cut_off(void **state)
{
    struct rig *rig = *state;
    int64_t job = uneven_job(rig);
    start(rig, job, DEMAND(.tasks = 1));
    const struct step *step = &step_find(rig->core, job, 1, 0)->step;
    rig_step(rig, (struct event){EVENT_HANGUP, 0, next_link, .was_cut = true});
    rig_wait(rig, RETRY_LIMIT - 1);
    assert_int_equal(ask_on(rig, 7777, &as_one, step_request(REQUEST_REJOIN_STEP, job, DEMAND())),
                     ERR_NONE);
    rig_wait(rig, 2);
    assert_false(step->deserted);
    rig_step(rig, (struct event){EVENT_HANGUP, 0, 7777});
    assert_true(rig->orders.items[0].step.deserted);
    assert_int_equal(rig->orders.items[0].step.stop, OUTCOME_CANCELLED);
}

static int64_t submit_attended(struct rig *rig)
{
    struct request request = request_for(1, 1, 0);
    request.job.no_script = request.job.attended = true;
    return rig_submit(rig, request);
}

static void an_allocation_ends_with_its_client(void **state)
{
    struct rig *rig = *state;
    int64_t unclaimed = submit_attended(rig);
    int64_t kept = submit_attended(rig);
    struct request attend = request_about(REQUEST_ATTEND, kept);
    assert_int_equal(ask_on(rig, 7777, &as_one, attend), ERR_NONE);
    object_free(&request_schema, &attend);
    assert_int_equal(rig->reply.jobs.items->state, JOB_RUNNING);
    rig_wait(rig, RETRY_LIMIT);
    assert_int_equal(rig_job(rig, unclaimed)->run.outcome, OUTCOME_CANCELLED);
    assert_int_equal(rig_job(rig, kept)->state, JOB_RUNNING);

    struct request request = request_about(REQUEST_RELINQUISH, kept);
    request.step.exit_code = 3;
    rig_ask(rig, &as_one, &request);
    rig_step(rig, (struct event){EVENT_HANGUP, 0, 7777});
    obey(rig, kept);
    assert_int_equal(rig_job(rig, kept)->run.outcome, OUTCOME_FAILED);
    assert_int_equal(rig_job(rig, kept)->run.exit_code, 3);
}

static void a_node_that_returns_is_asked_for_its_steps_again(void **state)
{
    struct rig *rig = *state;
    int64_t job = uneven_job(rig);
    rig_hang_up(rig, n2);
    start(rig, job, DEMAND(.tasks = 2));
    assert_int_equal(rig->orders.count, 1);
    rig_hello(rig, n2, "first", &(struct part_status){job, 1});
    const struct order *last = &rig->orders.items[rig->orders.count - 1];
    assert_int_equal(last->kind, ORDER_STEP);
    assert_int_equal(last->step.index, 1);
}

static void listings_come_in_pages_with_the_script_first(void **state)
{
    struct rig *rig = *state;
    int64_t job = uneven_job(rig);
    for (int64_t id = 0; id < STEP_PAGE + 5; id++) {
        start(rig, job, DEMAND(.tasks = 1));
        if (id)
            end_step(rig, job, id - 1, 0);
    }
    rig_do(rig, &as_one, REQUEST_LIST_STEPS, 0);
    assert_int_equal(rig->reply.steps.count, 2);
    struct step_filter filter = {.finished = true};
    int64_t expected = STEP_BATCH;
    do {
        struct request request = request_about(REQUEST_LIST_STEPS, job);
        request.step_filter = filter;
        rig_ask(rig, &as_one, &request);
        VEC_EACH (step, &rig->reply.steps)
            assert_int_equal(step->id, expected++);
        filter = (struct step_filter){job, 1, expected - 1, true};
    } while (rig->reply.more_steps);
    assert_int_equal(expected, STEP_PAGE + 5);
}

static void under_grace_running_steps_finish_and_new_ones_wait(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "GR");
    int64_t job = rig_submit(rig, request_lasting(4, 1, 36000));
    start(rig, job, DEMAND(.tasks = 1, .exact = true));
    int64_t urgent = submit_urgent(rig, request_for(4, 1, 0));
    assert_jobs(rig, "Gq");
    start(rig, job, DEMAND(.tasks = 1, .exact = true));
    assert_int_equal(running(rig, job), 1);
    rig_do(rig, &as_one, REQUEST_CANCEL, urgent);
    assert_int_equal(running(rig, job), 2);

    submit_urgent(rig, request_for(4, 1, 0));
    start(rig, job, DEMAND(.tasks = 1, .exact = true));
    end_step(rig, job, 0, 0);
    rig_wait(rig, 5);
    assert_jobs(rig, "Gfq");
    end_step(rig, job, 1, 0);
    rig_wait(rig, 1);
    assert_jobs(rig, "efq");
    bool is_explained = false;
    VEC_EACH (incident, &job_find(rig->core, job)->job.incidents)
        is_explained |= strstr(text_or(incident->text, ""), "its steps have ended") != NULL;
    assert_true(is_explained);
    obey(rig, job);
    assert_jobs(rig, "qfr");
}

static void a_script_that_loses_a_step_to_a_requeue_is_still_requeued(void **state)
{
    struct rig *rig = *state;
    only_one_node(rig);
    set_order(rig, "R");
    for (int runs_a_step = 0; runs_a_step < 2; runs_a_step++) {
        int64_t job = rig_submit(rig, request_for(4, 1, 0));
        if (runs_a_step)
            start(rig, job, DEMAND());
        int64_t urgent = submit_urgent(rig, request_for(4, 1, 0));
        struct step_status stopped = {.outcome = OUTCOME_PREEMPTED, .exit_signal = 15};
        if (runs_a_step)
            rig_report(rig, n1, (struct part_status){job, 1, .steps = {&stopped, 1}});
        else
            assert_int_equal(start(rig, job, DEMAND()), ERR_JOB_FINISHED);
        rig_report(rig, n1,
                   (struct part_status){job, 1, .outcome = OUTCOME_FAILED, .has_status = true,
                                        .exit_code = 1});
        assert_int_equal(job_find(rig->core, job)->job.state, JOB_PENDING);
        rig_do(rig, &as_one, REQUEST_CANCEL, job);
        rig_report(rig, n1, (struct part_status){urgent, 1, .outcome = OUTCOME_COMPLETED});
    }
}

static struct step_demand random_demand(uint64_t *seed)
{
    int64_t nodes = random_below(seed, 3) ? 0 : 1 + random_below(seed, 3);
    return DEMAND(.tasks = random_below(seed, 8), .min_nodes = nodes, .max_nodes = nodes,
                  .per_node = random_one_in(seed, 4) ? 1 + random_below(seed, 3) : 0,
                  .cpus_per_task = random_below(seed, 3),
                  .mem_per_node = random_one_in(seed, 3) ? random_below(seed, 4) * GIB : 0,
                  .distribution = (enum distribution)random_below(seed, 3), .plane = 2,
                  .exact = !random_one_in(seed, 4), .overlap = random_one_in(seed, 8),
                  .overcommit = random_one_in(seed, 8));
}

static void check_layout(const struct step *step, const struct job *job)
{
    const struct step_demand *demand = &step->demand;
    struct step_plan plan = {0};
    struct ints nodes = {0};
    int64_t tasks = 0;
    step_plan_lay_out(&plan, step);
    assert_true(step_plan_task_nodes(&plan, step->tasks, (int64_t)step->parts.count, &nodes));
    for (size_t task = 0; task < nodes.count; task++)
        assert_true(spans_contain(&step->parts.items[nodes.items[task]].tasks, (int64_t)task));
    VEC_EACH (part, &step->parts) {
        int64_t here = spans_size(&part->tasks);
        tasks += here;
        assert_true(here > 0 && (!demand->per_node || here <= demand->per_node));
        assert_true(spans_within(&part->slots, &job->run.parts.items[part->rank].slots));
        assert_true(demand->overcommit ||
                    spans_size(&part->slots) >= here * MAX_OF(demand->cpus_per_task, 1));
    }
    assert_int_equal(tasks, demand->tasks ? demand->tasks : step->tasks);
    assert_true(!demand->min_nodes || (int64_t)step->parts.count == demand->min_nodes);
    object_free(&step_plan_schema, &plan);
    VEC_FREE(&nodes);
}

static void check_stage(const struct core *core, const struct stage *stage)
{
    const struct job *job = &stage->job->job;
    struct step_use uses[4] = {0};
    for (struct tree_link *link = tree_first(&stage->running); link; link = tree_next(link)) {
        const struct step *step = &STEP_OF(link, in_stage)->step;
        check_layout(step, job);
        VEC_EACH (part, &step->parts)
            assert_true(step->demand.overlap ||
                        (!spans_overlap(&part->slots, &uses[part->rank].slots) &&
                         part->mem + uses[part->rank].mem <= job->run.parts.items[part->rank].mem));
        step_take_room(step, uses);
    }
    for (struct tree_link *link = tree_first(&stage->waiting); link; link = tree_next(link)) {
        struct step trial = {.demand = STEP_OF(link, place)->step.demand};
        struct error err;
        assert_false(step_place(&trial, &core->cluster, job, uses, &err));
        assert_non_null(stage->running.root);
    }
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        VEC_FREE(&uses[i].slots);
}

static void nothing_is_given_twice_and_nothing_waits_in_vain(void **state)
{
    struct rig *rig = *state;
    for (uint64_t round = 1; round <= 30; round++) {
        uint64_t seed = round;
        int64_t job = rig_submit(rig, request_for(1 + random_below(&seed, 16), 1, GIB));
        for (int turn = 0; turn < 200; turn++) {
            const struct stage *stage = stage_find(rig->core, job);
            if (stage && stage->running.root && random_one_in(&seed, 2))
                end_step(rig, job, STEP_OF(stage->running.root, in_stage)->step.id, 0);
            else if (stage && random_one_in(&seed, 6))
                rig_step(rig, (struct event){EVENT_HANGUP, 0, next_link - random_below(&seed, 5)});
            else
                start(rig, job, random_demand(&seed));
            check_stage(rig->core, stage_find(rig->core, job));
        }
        rig_end(rig, job, OUTCOME_COMPLETED);
        assert_int_equal(rig->core->stepping->ties.count + rig->core->stepping->stages.count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(tasks_are_laid_out_as_asked),
        RIG_TEST(what_can_never_fit_is_refused_with_the_numbers),
        RIG_TEST(steps_share_a_job_or_wait_their_turn),
        RIG_TEST(only_the_client_and_the_nodes_reach_a_stream),
        URGENT_TEST(a_script_that_loses_a_step_to_a_requeue_is_still_requeued),
        RIG_TEST(a_step_ends_with_its_client_unless_that_was_cut_off),
        RIG_TEST(an_allocation_ends_with_its_client),
        RIG_TEST(a_node_that_returns_is_asked_for_its_steps_again),
        RIG_TEST(listings_come_in_pages_with_the_script_first),
        URGENT_TEST(under_grace_running_steps_finish_and_new_ones_wait),
        RIG_TEST(nothing_is_given_twice_and_nothing_waits_in_vain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

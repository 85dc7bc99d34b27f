/* Seeded histories of a cluster whose hooks are slow, refuse and fail. The test plays the nodes: a
 * part that is launched stays there, in its start or end hooks, until the test reports its end. */

#include "../random.h"
#include "hook_core.h"

enum { SEEDS = 40, STEPS = 200, MOST_JOBS = 12, MOST_STARTS = 21, MOST_ROUNDS = 2000 };

static const char *const node_names[] = {"n1", "n2", "n3", "n4"};

struct world {
    struct rig *rig;
    uint64_t random;
    struct part_statuses parts[COUNT_OF(node_names)];
    int64_t jobs;
    int64_t starts[MOST_JOBS + 1];
};

static bool is_up(const struct world *world, size_t node)
{
    return rig_node(world->rig, node_names[node])->link;
}

static void take_launch(struct world *world, const struct order *order)
{
    const struct part *part = &order->job.run.parts.items[order->rank];
    struct part_statuses *parts = &world->parts[part->node[1] - '1'];
    VEC_EACH (other, parts)
        if (spans_overlap(&other->slots, &part->slots))
            fail_msg("job %d got CPUs on %s before job %d had cleaned up", (int)order->job_id,
                     part->node, (int)other->job_id);
    assert_false(order->job.run.hooks.vetting);
    struct part_status *status = objects_add(&part_status_schema, parts);
    status->job_id = order->job_id;
    status->run = order->run;
    spans_unite(&status->slots, &part->slots);
    world->starts[order->job_id] += order->rank == 0;
}

static void take_orders(struct world *world)
{
    VEC_EACH (order, &world->rig->orders)
        if (order->kind == ORDER_LAUNCH)
            take_launch(world, order);
    rig_forget_orders(world->rig);
}

static void end_part(struct world *world, size_t node, size_t index, enum outcome outcome)
{
    struct part_status status = world->parts[node].items[index];
    VEC_REMOVE(&world->parts[node], index);
    status.outcome = outcome;
    rig_report(world->rig, node_names[node], status);
    object_free(&part_status_schema, &status);
    take_orders(world);
}

static void reconnect(struct world *world, size_t node)
{
    struct report hello = {.kind = REPORT_HELLO,
                           .node = (char *)node_names[node],
                           .facts = {4, 8 * GIB, .incarnation = (char *)"first"},
                           .parts = world->parts[node]};
    rig_step(world->rig,
             (struct event){EVENT_REPORT, 0, ++world->rig->links, &as_root, .report = &hello});
    take_orders(world);
}

static void judge(struct world *world, int64_t id, enum hook_ending ending)
{
    const struct job *job = rig_job(world->rig, id);
    if (job->state != JOB_RUNNING || !job->run.hooks.vetting)
        return;
    world->starts[id] += ending == ENDING_FAILED;
    answer(world->rig, HOOK_RUNJOB, id, ending);
    take_orders(world);
}

static void act_on_node(struct world *world)
{
    uint64_t *random = &world->random;
    size_t node = (size_t)random_below(random, COUNT_OF(node_names));
    int64_t count = (int64_t)world->parts[node].count;
    if (!is_up(world, node))
        reconnect(world, node);
    else if (random_one_in(random, 6))
        rig_hang_up(world->rig, node_names[node]);
    else if (count)
        end_part(world, node, (size_t)random_below(random, count),
                 random_one_in(random, 4) ? OUTCOME_COMPLETED : OUTCOME_START_FAILED);
}

static void stop_job(struct world *world, int64_t id)
{
    bool cancels = random_one_in(&world->random, 2);
    struct request request = request_about(cancels ? REQUEST_CANCEL : REQUEST_REQUEUE, id);
    request.force = random_one_in(&world->random, 2);
    rig_ask(world->rig, &as_root, &request);
}

static void act(struct world *world)
{
    static const enum hook_ending endings[] = {ENDING_ACCEPTED, ENDING_ACCEPTED, ENDING_ACCEPTED,
                                               ENDING_REJECTED, ENDING_FAILED};
    uint64_t *random = &world->random;
    int64_t choice = random_below(random, 20);
    if (!world->jobs || (choice < 3 && world->jobs < MOST_JOBS))
        world->jobs = rig_submit(
            world->rig, request_for(1 + random_below(random, 3), 1 + random_below(random, 4), 0));
    else if (choice < 12)
        judge(world, 1 + random_below(random, world->jobs),
              endings[random_below(random, COUNT_OF(endings))]);
    else if (choice < 17)
        act_on_node(world);
    else if (choice < 18)
        stop_job(world, 1 + random_below(random, world->jobs));
    else
        rig_wait(world->rig, random_below(random, 10));
    take_orders(world);
}

/* From now on every start fails, on the server or on a node. True once nothing is left to do. */
static bool refuse_all(struct world *world)
{
    bool settled = true;
    for (size_t node = 0; node < COUNT_OF(node_names); node++) {
        if (!is_up(world, node))
            reconnect(world, node);
        for (size_t left = world->parts[node].count; left > 0; left--)
            end_part(world, node, 0, OUTCOME_START_FAILED);
    }
    for (int64_t id = 1; id <= world->jobs; id++) {
        judge(world, id, random_one_in(&world->random, 2) ? ENDING_FAILED : ENDING_ACCEPTED);
        const struct job *job = rig_job(world->rig, id);
        bool held = job->state == JOB_PENDING && job->holds == HOLD_SYSTEM && job->held_by;
        settled = settled && (held || job->state == JOB_FINISHED);
        assert_in_range(world->starts[id], 0, MOST_STARTS);
    }
    rig_wait(world->rig, 1);
    take_orders(world);
    return settled;
}

static void play(uint64_t seed)
{
    void *rig;
    rig_set_up(&rig);
    struct world world = {rig, seed};
    assert_hook(rig, "h", "runjob,execjob_begin,execjob_end", "a");
    for (int step = 0; step < STEPS; step++)
        act(&world);
    memset(world.starts, 0, sizeof world.starts);
    for (int round = 0; !refuse_all(&world); round++)
        assert_in_range(round, 0, MOST_ROUNDS);
    refuse_all(&world);
    for (size_t node = 0; node < COUNT_OF(node_names); node++) {
        assert_int_equal(rig_node(rig, node_names[node])->node.tenants.count, 0);
        VEC_FREE(&world.parts[node]);
    }
    rig_tear_down(&rig);
}

static void cpus_wait_for_end_hooks_and_no_start_loops(void **state)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        play(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_wait_for_end_hooks_and_no_start_loops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

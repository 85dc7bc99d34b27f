/* A seed's life: a storm of requests and faults, and then calm until all the work is done. */

#include "core/state.h"
#include "sched/explain.h"
#include "world.h"

/* Most storms are short, since what goes wrong mostly does so soon, and a few are long. */
enum { SHORT_STORM = 1500, LONG_STORM = 9000, ONE_LONG_IN = 20, STEPS_A_JOB = 120 };
enum { CALM_STEPS = 400000 };
/* A server is dear to load, so most seeds compare one with the leader only now and then. */
enum { ONE_STRICT_IN = 16 };

/* Each seed turns on some of the optional kinds of step. */
enum when { ALWAYS, STORMY, SOMETIMES, CALM };

static const struct move {
    const char *name; /* NULL if it speaks for itself */
    void (*take)(struct world *);
    int64_t weight;
    enum when when;
} moves[] = {
    {NULL, step_deliver, 700, ALWAYS},
    {NULL, step_turn, 250, ALWAYS},
    {NULL, step_finish_write, 200, ALWAYS},
    {NULL, step_start_server, 60, ALWAYS},
    {NULL, step_agent, 350, ALWAYS},
    {NULL, step_shepherd, 700, ALWAYS},
    {NULL, step_process, 200, ALWAYS},
    {NULL, step_retry, 200, ALWAYS},
    {NULL, step_server_hook, 100, ALWAYS},
    {NULL, step_clock, 60, ALWAYS},
    {NULL, step_fence, 60, ALWAYS},
    {NULL, step_boot_for_roll, 10, ALWAYS},
    {NULL, step_compare_store, 8, ALWAYS},
    {"submit", step_submit, 45, STORMY},
    {"list", step_list, 4, STORMY},
    {"change how jobs yield", step_reorder_methods, 8, STORMY},
    {"start a step", step_start_step, 50, SOMETIMES},
    {"call on a job", step_call_on_job, 20, SOMETIMES},
    {"ask", step_ask, 8, SOMETIMES},
    {"change who may join", step_trust, 10, SOMETIMES},
    {"close the cluster", step_close, 1, SOMETIMES},
    {"try a job", step_try, 4, SOMETIMES},
    {"configure many things", step_configure_many, 4, SOMETIMES},
    {"lose a step's client", fault_lose_step_client, 15, SOMETIMES},
    {"meddle", step_meddle, 35, SOMETIMES},
    {"change a limit", step_limit, 8, SOMETIMES},
    {"retune", step_retune, 10, SOMETIMES},
    {"reshape the cluster", step_reshape, 12, SOMETIMES},
    {"change a hook", step_change_hook, 6, SOMETIMES},
    {"reserve", step_reserve, 8, SOMETIMES},
    {"roll", step_roll, 4, SOMETIMES},
    {"cut a connection", fault_cut, 15, SOMETIMES},
    {"stall a connection", fault_stall, 10, SOMETIMES},
    {"repeat an order", fault_repeat_order, 100, SOMETIMES},
    {"kill the server", fault_kill_server, 8, SOMETIMES},
    {"fail over", fault_fail_over, 5, SOMETIMES},
    {"kill an agent", fault_kill_agent, 15, SOMETIMES},
    {"kill a shepherd", fault_kill_shepherd, 10, SOMETIMES},
    {"reboot a node", fault_reboot, 3, SOMETIMES},
    {"sicken a node", fault_sicken, 4, SOMETIMES},
    {"cut a node off", fault_partition, 4, STORMY},
    {"set the date", fault_set_date, 3, SOMETIMES},
    {NULL, step_clear_the_way, 150, CALM},
};

/* The sum of the weights up to each move. */
struct odds {
    int64_t below[COUNT_OF(moves)];
};

static struct odds draw_odds(struct world *world)
{
    struct odds odds;
    int64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        enum when when = moves[i].when;
        bool is_on = when == SOMETIMES ? world_mishap(world, 2)
                                       : when == ALWAYS || world->is_stormy == (when == STORMY);
        odds.below[i] = sum += is_on * moves[i].weight;
    }
    return odds;
}

static void take_a_step(struct world *world, const struct odds *odds)
{
    int64_t draw = world_pick(world, odds->below[COUNT_OF(moves) - 1]);
    size_t i = 0;
    while (draw >= odds->below[i])
        i++;
    world->steps++;
    if (moves[i].name)
        world_say(world, "%s", moves[i].name);
    moves[i].take(world);
    check_always(world);
}

static void tell_what_is_left(const struct world *world)
{
    const struct core *core = world_core(world);
    for (int64_t id = 1; core && id <= world->last_id; id++) {
        const struct job_entry *entry = index_find(&core->index, id);
        const struct live_job *live = entry ? entry->awake : NULL;
        struct buf why = {0};
        if (!live)
            continue;
        if (live->job.state == JOB_PENDING &&
            !explain_not_ready(&core->cluster, live, core->now, &why))
            explain_room(&core->cluster, live, &why);
        world_say(world, "job %d is left in state %d, restraint %d: %s", (int)id, live->job.state,
                  live->job.run.yielding.restraint, buf_text(&why));
        buf_free(&why);
    }
}

void world_live(struct world *world)
{
    static const int64_t slices[] = {0, 1, 8, 40};
    int64_t storm = world_pick(world, ONE_LONG_IN) ? SHORT_STORM : LONG_STORM;
    world->patience = (enum patience)world_pick(world, FENCING + 1);
    world->most_awake = (size_t)world_pick(world, 3);
    world->slice = PICK(world, slices);
    world->is_strict = world_pick(world, ONE_STRICT_IN) == 0;
    world->submits_left = storm / STEPS_A_JOB;
    for (size_t i = 0; i < FEATURES; i++)
        world->has[i] = world_pick(world, 2);

    world->is_stormy = true;
    struct odds odds = draw_odds(world);
    while (world->steps < storm)
        take_a_step(world, &odds);

    world_say(world, "the storm is over");
    world->is_stormy = false;
    odds = draw_odds(world);
    while (!world_is_settled(world) && world->steps < storm + CALM_STEPS)
        take_a_step(world, &odds);
    tell_what_is_left(world);
    CHECK(world, PROGRESS, world_is_settled(world));
    check_at_end(world);
}

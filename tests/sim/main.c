/* usage: fault_sim [FIRST_SEED [COUNT]]
 *
 * With a single seed it prints every step. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "world.h"

enum { STORMY_STEPS = 6000, CALM_STEPS = 200000, DEFAULT_SEEDS = 50 };

/* Each seed turns on some of the optional kinds of step, so that rare mixes get their turn. */
enum when { ALWAYS, STORMY, SOMETIMES, CALM };

static const struct move {
    const char *name;
    void (*take)(struct world *);
    int64_t weight;
    enum when when;
} steps[] = {
    {"deliver", step_deliver, 1200, ALWAYS},
    {"turn", step_turn, 300, ALWAYS},
    {"finish a write", step_finish_write, 200, ALWAYS},
    {"start the server", step_start_server, 60, ALWAYS},
    {"agent", step_agent, 400, ALWAYS},
    {"shepherd", step_shepherd, 500, ALWAYS},
    {"send a request", step_retry, 200, ALWAYS},
    {"clock", step_clock, 30, ALWAYS},
    {"fence", step_fence, 60, ALWAYS},
    {"compare the store", check_store_matches_memory, 5, ALWAYS},
    {"submit", step_submit, 30, STORMY},
    {"start a step", step_start_step, 150, STORMY},
    {"lose a step's client", fault_lose_step_client, 20, SOMETIMES},
    {"list", step_list, 5, STORMY},
    {"change how jobs yield", step_reorder_methods, 6, STORMY},
    {"change a limit", step_limit, 4, SOMETIMES},
    {"reserve", step_reserve, 3, SOMETIMES},
    {"meddle", step_meddle, 25, SOMETIMES},
    {"cut a connection", fault_cut, 15, SOMETIMES},
    {"kill the server", fault_kill_server, 10, SOMETIMES},
    {"kill an agent", fault_kill_agent, 15, SOMETIMES},
    {"kill a shepherd", fault_kill_shepherd, 10, SOMETIMES},
    {"reboot a node", fault_reboot, 2, SOMETIMES},
    {"cut a node off", fault_partition, 2, STORMY},
    {"set the date", fault_set_date, 2, SOMETIMES},
    {"clear the way", step_clear_the_way, 10, CALM},
};

void world_fail(const struct world *world, const char *what, const char *file, int line)
{
    fflush(stdout);
    fprintf(stderr, "%s:%d: not true at step %" PRId64 ": %s\nTo replay: fault_sim %" PRIu64 "\n",
            file, line, world->steps, what, world->seed);
    abort();
}

int64_t world_pick(struct world *world, int64_t bound)
{
    return random_below(&world->random, bound);
}

static void take_a_step(struct world *world, const bool enabled[])
{
    int64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        total += enabled[i] * steps[i].weight;
    int64_t draw = world_pick(world, total);
    size_t i = 0;
    while (i + 1 < COUNT_OF(steps) && (draw -= enabled[i] * steps[i].weight) >= 0)
        i++;
    world->steps++;
    if (world->verbose)
        printf("%" PRId64 " %s\n", world->steps, steps[i].name);
    steps[i].take(world);
    check_always(world);
}

static void live_through(struct world *world)
{
    bool enabled[COUNT_OF(steps)];
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        enabled[i] = steps[i].when == SOMETIMES ? world_pick(world, 2) : steps[i].when != CALM;
    world->is_stormy = true;
    while (world->steps < STORMY_STEPS)
        take_a_step(world, enabled);
    world->is_stormy = false;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        enabled[i] = steps[i].when == ALWAYS || steps[i].when == CALM;
    while (!world_is_settled(world)) {
        CHECK(world, world->steps < STORMY_STEPS + CALM_STEPS);
        take_a_step(world, enabled);
    }
    check_at_end(world);
}

struct totals {
    int64_t jobs;
    int64_t runs_given_up;
};

static void run_seed(uint64_t seed, bool verbose, struct totals *totals)
{
    struct world *world = mem_alloc(1, sizeof *world);
    struct error err;
    world->seed = world->random = seed;
    world->verbose = verbose;
    world->now = 1000000;
    world->steady = 1;
    world->patience = (enum patience)world_pick(world, FENCING + 1);
    world->disk = store_open(":memory:", STORE_WRITE, &err);
    CHECK(world, world->disk);
    hosts_init(world);
    users_init(world);
    live_through(world);

    totals->jobs += world->submits;
    totals->runs_given_up += world->runs_given_up;
    engine_close(world->engine);
    store_close(world->disk);
    hosts_free(world);
    users_free(world);
    network_free(world);
    for (size_t id = 0; id < MOST_JOBS; id++)
        object_free(&job_schema, &world->jobs[id].stored);
    free(world);
}

int main(int argc, char **argv)
{
    int64_t first = 1;
    int64_t count = argc > 1 ? 1 : DEFAULT_SEEDS;
    struct totals totals = {0};
    if ((argc > 1 && !number_parse(argv[1], &first)) ||
        (argc > 2 && !number_parse(argv[2], &count))) {
        fputs("usage: fault_sim [FIRST_SEED [COUNT]]\n", stderr);
        return 2;
    }
    for (int64_t i = 0; i < count; i++)
        run_seed((uint64_t)(first + i), count == 1, &totals);
    printf("%" PRId64 " seeds, %" PRId64 " jobs and %" PRId64
           " runs on lost nodes: every invariant held\n",
           count, totals.jobs, totals.runs_given_up);
    return 0;
}

/* Time, partitions and fences, and what must hold when the server gives a node up. */

#include "core/jobs.h"
#include "world.h"

static const struct live_node *node_of(const struct host *host)
{
    return cluster_node(&engine_core(host->world->engine)->cluster, host->name);
}

static bool is_alive_on(const struct host *host, const struct tenant *tenant)
{
    VEC_EACH (shepherd, &host->shepherds)
        if (shepherd->status.job_id == tenant->job && shepherd->status.run == tenant->run)
            return shepherd->alive;
    return false;
}

static void check_loss(struct world *world, const struct host *host, const struct tenant *tenant)
{
    struct truth *job = &world->jobs[tenant->job];
    job->disturbed = true;
    CHECK(world, world->patience != PATIENT && host->unheard >= FAIL_REQUEUE);
    if (world->patience == FENCING && job->stored.id && !job->stored.intrudes)
        CHECK(world, !is_alive_on(host, tenant));
}

/* Nothing but giving a node up takes a run off it during these events. Returns how many. */
static int64_t step_and_check(struct world *world, struct event event)
{
    struct tenants before[NODES] = {0};
    int64_t lost = 0;
    for (size_t i = 0; i < NODES; i++)
        if (node_of(&world->hosts[i]))
            VEC_EACH (tenant, &node_of(&world->hosts[i])->node.tenants)
                if (tenant->run)
                    *VEC_ADD(&before[i]) = (struct tenant){tenant->job, tenant->run};
    engine_step(world->engine, event);
    world->turn_due = true;
    for (size_t i = 0; i < NODES; i++) {
        VEC_EACH (tenant, &before[i]) {
            if (lodgers_find(node_of(&world->hosts[i]), tenant->job, tenant->run) != SIZE_MAX)
                continue;
            check_loss(world, &world->hosts[i], tenant);
            lost++;
        }
        VEC_FREE(&before[i]);
    }
    world->runs_given_up += lost;
    return lost;
}

static bool most_are_gone(const struct world *world)
{
    int64_t gone = 0;
    for (size_t i = 0; i < NODES; i++) {
        const struct live_node *node = node_of(&world->hosts[i]);
        gone += node && !node->link && node->node.tenants.count;
    }
    return 2 * gone > NODES;
}

static void pass_a_second(struct world *world, int64_t jump)
{
    world->steady++;
    world->now += 1 + jump;
    for (size_t i = 0; i < NODES; i++) {
        world->hosts[i].unheard++;
        if (world->hosts[i].agent_alive && world->patience != PATIENT)
            ledger_report(&world->hosts[i].ledger);
    }
    if (!world->engine || (world->patience == PATIENT && !jump))
        return;
    bool is_paused = most_are_gone(world);
    int64_t lost = step_and_check(world, (struct event){EVENT_TICK, world->now, .jump = jump});
    CHECK(world, !is_paused || !lost);
}

/* A command retries for less time than its receipt lasts, so time waits for those under way. */
void step_clock(struct world *world)
{
    for (size_t i = 0; world->steady >= world->rush_until && i < USERS; i++)
        if (world->users[i].request.kind != REQUEST_NONE && world_pick(world, 4))
            return;
    pass_a_second(world, 0);
}

/* While the server is dead, this stands for a successor with another date. */
void fault_set_date(struct world *world)
{
    pass_a_second(world, world_pick(world, 81) - 40);
}

void fault_partition(struct world *world)
{
    struct host *host = &world->hosts[world_pick(world, NODES)];
    if (world->patience == PATIENT)
        return;
    host->cut_off_until = world->steady + world_pick(world, INT64_C(3) * FAIL_REQUEUE);
    /* Or the storm would mostly be over before the server had lost patience. */
    world->rush_until = host->cut_off_until;
}

bool host_is_cut_off(const struct host *host)
{
    return host && host->world->steady < host->cut_off_until;
}

void fence_asked(void *context, const char *node)
{
    struct world *world = context;
    for (size_t i = 0; i < NODES; i++) {
        struct host *host = &world->hosts[i];
        if (text_equal(host->name, node))
            host->fence = FENCING_UNDER_WAY;
    }
}

/* The power goes, and the server hears of it later. */
void step_fence(struct world *world)
{
    struct host *host = &world->hosts[world_pick(world, NODES)];
    enum fencing stage = host->fence;
    if (stage == FENCING_UNDER_WAY) {
        host->fence = world->is_stormy && world_pick(world, 4) == 0 ? FENCING_FAILED : FENCING_DONE;
        if (host->fence == FENCING_DONE)
            host_reboot(host);
    } else if (stage != FENCING_NONE) {
        host->fence = FENCING_NONE;
        host->unheard = MAX_OF(host->unheard, FAIL_REQUEUE);
        step_and_check(world, (struct event){EVENT_FENCED, world->now, .node = host->name,
                                             .fault = stage == FENCING_FAILED ? "no" : NULL});
    }
}

/* Time, partitions and fences, and what must hold when the server gives a node up. */

#include "core/jobs.h"
#include "folder.h"

static const struct live_node *node_of(const struct host *host)
{
    return cluster_node(&world_core(host->world)->cluster, host->name);
}

static void check_loss(struct world *world, const struct host *host, const struct tenant *tenant)
{
    const struct job *job = &world->jobs[tenant->job].stored;
    const struct folder *folder = folder_find(host, tenant->job, tenant->run);
    world_excuse(world, tenant->job, DISTURBED);
    CHECK(world, KEPT, world->patience != PATIENT && host->unheard >= FAIL_REQUEUE);
    if (world->patience == FENCING && job->id && !job->intrudes)
        CHECK(world, ONCE, !folder || !folder_has_script(folder));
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
    server_step(world->leader, event);
    for (size_t i = 0; i < NODES; i++) {
        VEC_EACH (tenant, &before[i]) {
            if (lodgers_find(node_of(&world->hosts[i]), tenant->job, tenant->run) != SIZE_MAX)
                continue;
            check_loss(world, &world->hosts[i], tenant);
            lost++;
        }
        VEC_FREE(&before[i]);
    }
    world->met[MET_LOST_RUN] += lost;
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

/* A patient world does without heartbeats, unless something else goes by them. */
static bool needs_to_beat(const struct host *host)
{
    VEC_EACH (entry, &host->ledger.entries)
        if (entry->is_sweep_owed)
            return true;
    return host->world->patience != PATIENT || host->checkup.program;
}

static void pass_a_second(struct world *world, int64_t jump)
{
    world->steady++;
    world->now += 1 + jump;
    for (size_t i = 0; i < NODES; i++) {
        world->hosts[i].unheard++;
        if (world->hosts[i].agent_alive && needs_to_beat(&world->hosts[i]))
            ledger_report(&world->hosts[i].ledger);
    }
    if (!world_core(world) || (world->patience == PATIENT && !jump))
        return;
    bool is_paused = most_are_gone(world);
    int64_t lost = step_and_check(world, (struct event){EVENT_TICK, world->now, .jump = jump});
    CHECK(world, KEPT, !is_paused || !lost);
}

/* A command retries for less time than its receipt lasts, so time waits for those under way. */
void step_clock(struct world *world)
{
    for (size_t i = 0; world->steady >= world->rush_until && i < USERS; i++)
        if (world->users[i].request.kind != REQUEST_NONE && world_pick(world, 4))
            return;
    bool is_put_right = !world->is_stormy && world_core(world);
    pass_a_second(world, is_put_right ? world->set_back : 0);
    world->set_back = is_put_right ? 0 : world->set_back;
}

/* While the server is dead, this stands for a successor with another date. One that is out by more
 * than a receipt lasts would let a retry count twice. */
void fault_set_date(struct world *world)
{
    enum { NEAR = 40, FAR = 3600 };
    bool is_far = world_core(world) && world_pick(world, 4) == 0;
    int64_t reach = is_far ? FAR : NEAR;
    int64_t jump = world_pick(world, 2 * reach + 1) - reach;
    if (world_pick(world, 3) == 0) {
        world_pick_host(world)->date_ahead += jump;
        return;
    }
    world_say(world, "by %d seconds", (int)jump);
    world->set_back += is_far && jump < 0 ? -jump : 0;
    pass_a_second(world, jump);
}

void fault_partition(struct world *world)
{
    struct host *host = world_pick_host(world);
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

void fence_asked(void *server, const char *node)
{
    struct world *world = ((struct server *)server)->world;
    if (server != world->leader)
        return;
    for (size_t i = 0; i < NODES; i++) {
        struct host *host = &world->hosts[i];
        if (text_equal(host->name, node))
            host->fence = FENCING_UNDER_WAY;
    }
}

/* The power goes, and the server hears of it later. */
void step_fence(struct world *world)
{
    struct host *host = world_pick_host(world);
    enum fencing stage = host->fence;
    if (stage == FENCING_UNDER_WAY) {
        host->fence = world_mishap(world, 4) ? FENCING_FAILED : FENCING_DONE;
        if (host->fence == FENCING_DONE)
            host_reboot(host);
    } else if (stage != FENCING_NONE) {
        host->fence = FENCING_NONE;
        host->unheard = MAX_OF(host->unheard, FAIL_REQUEUE);
        step_and_check(world, (struct event){EVENT_FENCED, world->now, .node = host->name,
                                             .fault = stage == FENCING_FAILED ? "no" : NULL});
    }
}

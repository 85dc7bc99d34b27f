/* Nodes: the agent's real ledger, over shepherds and part folders that are only records. */

#include <inttypes.h>
#include <stdio.h>

#include "world.h"

static struct shepherd *find(struct host *host, int64_t job, int64_t run)
{
    VEC_EACH (shepherd, &host->shepherds)
        if (shepherd->status.job_id == job && shepherd->status.run == run)
            return shepherd;
    return NULL;
}

static bool launch(void *driver, const struct order *order, struct error *err)
{
    struct host *host = driver;
    struct world *world = host->world;
    const struct part *part = order_part(order);
    struct part_status status = {order->job_id, order->run, part->slots, part->mem};
    CHECK(world, !find(host, order->job_id, order->run));
    CHECK(world, world->jobs[order->job_id].stored.run.number >= order->run);
    CHECK(world, order->rank != 0 || text_equal(buf_text(&order->files.script), order->job.name));
    struct shepherd *shepherd = VEC_ADD(&host->shepherds);
    object_copy(&part_status_schema, &shepherd->status, &status);
    object_copy(&steering_schema, &shepherd->steering, &order->steering);
    shepherd->leads = order->rank == 0;
    shepherd->alive = true;
    return true;
}

static void steer(void *driver, const struct part_status *part, const struct steering *steering)
{
    struct shepherd *shepherd = find(driver, part->job_id, part->run);
    if (!shepherd || shepherd->steering.stop != OUTCOME_NONE)
        return;

    object_free(&steering_schema, &shepherd->steering);
    object_copy(&steering_schema, &shepherd->steering, steering);
}

static void order_step(void *driver, const struct part_status *part, const struct step_order *step)
{
    struct shepherd *shepherd = find(driver, part->job_id, part->run);
    if (shepherd)
        ushers_obey(((struct host *)driver)->world, shepherd, step);
}

static bool sweep(void *driver, const struct part_status *part, struct error *err)
{
    struct shepherd *shepherd = find(driver, part->job_id, part->run);
    shepherd->alive = shepherd->sweeping = true;
    shepherd->noticed = false;
    return true;
}

static void sync_result(void *driver, const struct part_status *part)
{
    CHECK(((struct host *)driver)->world, find(driver, part->job_id, part->run));
}

static void free_shepherd(struct shepherd *shepherd)
{
    ushers_free(shepherd);
    object_free(&part_status_schema, &shepherd->status);
    object_free(&steering_schema, &shepherd->steering);
}

static void erase(void *driver, const struct part_status *part)
{
    struct host *host = driver;
    struct shepherd *shepherd = find(host, part->job_id, part->run);
    if (!shepherd)
        return;
    CHECK(host->world, !shepherd->alive);
    free_shepherd(shepherd);
    VEC_REMOVE(&host->shepherds, (size_t)(shepherd - host->shepherds.items));
}

static void send_report(void *driver, struct report *report)
{
    struct host *host = driver;
    struct report whole = *report;
    char incarnation[24];
    snprintf(incarnation, sizeof incarnation, "%" PRId64, host->boots);
    whole.node = host->name;
    whole.facts = (struct host_facts){NODE_CPUS, NODE_MEM, .abilities = ABILITY_LOWER,
                                      .incarnation = incarnation};
    whole.vitals = (struct vitals){1000 * host->world->steady, .checkup = host->checkup};
    network_send(host->connection, FRAME_REPORT, &whole);
}

static void hang_up(void *driver)
{
    struct host *host = driver;
    if (host->connection)
        host->connection->cut = true;
}

static const struct ledger_actions actions = {
    launch, steer, sweep, sync_result, erase, send_report, hang_up, order_step,
};

void hosts_init(struct world *world)
{
    for (int i = 0; i < NODES; i++) {
        world->hosts[i].world = world;
        snprintf(world->hosts[i].name, sizeof world->hosts[i].name, "n%c", '1' + i);
    }
}

static void kill_agent(struct host *host)
{
    ledger_free(&host->ledger);
    network_hang_up(&host->connection);
    host->agent_alive = false;
}

static void wipe(struct host *host)
{
    VEC_EACH (shepherd, &host->shepherds)
        free_shepherd(shepherd);
    VEC_FREE(&host->shepherds);
}

void hosts_free(struct world *world)
{
    for (size_t i = 0; i < NODES; i++) {
        kill_agent(&world->hosts[i]);
        wipe(&world->hosts[i]);
    }
}

void host_receive(struct host *host, const struct frame *frame)
{
    struct order order;
    struct error err;
    CHECK(host->world, frame_decode(frame, FRAME_ORDER, &order, &err));
    CHECK(host->world, order.kind != ORDER_LEAVE);
    if (order.kind == ORDER_CHECKUP)
        host->checkup.timeout = order.checkup.timeout;
    ledger_obey(&host->ledger, &order);
    object_free(&order_schema, &order);
}

void host_lost_server(struct host *host)
{
    network_hang_up(&host->connection);
    ledger_disconnect(&host->ledger);
}

static enum finding look_at(const struct shepherd *shepherd)
{
    if (shepherd->alive)
        return FOUND_LIVE;
    if (shepherd->has_result)
        return FOUND_ENDED;
    return shepherd->marked ? FOUND_ABANDONED : FOUND_UNSTARTED;
}

/* The ledger may erase the shepherd's record, so it is given a copy. */
static void tell(struct host *host, struct shepherd *shepherd,
                 void (*news)(struct ledger *, const struct part_status *, enum finding))
{
    struct part_status status;
    object_copy(&part_status_schema, &status, &shepherd->status);
    shepherd->noticed = !shepherd->alive;
    news(&host->ledger, &status, look_at(shepherd));
    object_free(&part_status_schema, &status);
}

static struct host *pick_host(struct world *world)
{
    return &world->hosts[world_pick(world, NODES)];
}

static struct shepherd *pick_shepherd(struct host *host)
{
    int64_t count = (int64_t)host->shepherds.count;
    return count ? &host->shepherds.items[world_pick(host->world, count)] : NULL;
}

void step_agent(struct world *world)
{
    struct host *host = pick_host(world);
    struct shepherd *shepherd = pick_shepherd(host);
    if (!host->agent_alive) {
        host->ledger = (struct ledger){&actions, host};
        host->agent_alive = true;
        for (size_t i = host->shepherds.count; i-- > 0;)
            tell(host, &host->shepherds.items[i], ledger_recover);
    } else if (!host->connection && world->engine && !host_is_cut_off(host)) {
        host->connection = network_connect(world);
        host->connection->host = host;
        ledger_connect(&host->ledger);
    } else if (shepherd && !shepherd->alive && !shepherd->noticed) {
        tell(host, shepherd, ledger_part_over);
    } else if (shepherd && shepherd->alive && !shepherd->sweeping &&
               !ushers_advance(host, shepherd)) {
        ledger_progress(&host->ledger, &shepherd->status);
    }
}

static void end(struct world *world, struct shepherd *shepherd, enum outcome outcome)
{
    shepherd->status.outcome = outcome;
    shepherd->status.ended = 1 + world_pick(world, 2 * world->now); /* a node's date is its own */
    if (shepherd->status.began_ms && !shepherd->sweeping)
        shepherd->status.lasted_ms = MAX_OF(1000 * world->steady - shepherd->status.began_ms, 1);
    shepherd->has_result = true;
    shepherd->alive = false;
}

static void start(struct world *world, struct shepherd *shepherd)
{
    const struct part_status *status = &shepherd->status;
    shepherd->marked = true;
    shepherd->status.began_ms = 1000 * world->steady;
    CHECK(world, status->run < MOST_RUNS);
    if (shepherd->leads)
        CHECK(world, ++world->jobs[status->job_id].starts[status->run] == 1);
}

void step_shepherd(struct world *world)
{
    struct host *host = pick_host(world);
    struct shepherd *shepherd = pick_shepherd(host);
    if (!shepherd || !shepherd->alive)
        return;
    struct part_status *status = &shepherd->status;
    if (shepherd->sweeping) {
        end(world, shepherd, OUTCOME_NODE_FAILED);
    } else if (!shepherd->marked && world->is_stormy && world_pick(world, 20) == 0) {
        world->jobs[status->job_id].disturbed = shepherd->marked = true;
        end(world, shepherd, OUTCOME_START_FAILED);
    } else if (!shepherd->marked) {
        if (shepherd->steering.stop == OUTCOME_NONE)
            check_slots_are_free(world, host, shepherd);
        start(world, shepherd);
    } else if (shepherd->steering.stop != OUTCOME_NONE) {
        end(world, shepherd, shepherd->steering.stop);
    } else if (!yielding_obey(world, shepherd) && shepherd->restraint != METHOD_SUSPEND &&
               shepherd->leads && world_pick(world, 8) == 0) {
        status->has_status = true;
        status->exit_code = world->jobs[status->job_id].exit_code = world_pick(world, 3);
        end(world, shepherd, status->exit_code ? OUTCOME_FAILED : OUTCOME_COMPLETED);
        world->jobs[status->job_id].lasted = status->lasted_ms / 1000;
    }
}

/* An agent that dies just after making a part's folder leaves it with no shepherd. */
void fault_kill_agent(struct world *world)
{
    struct host *host = pick_host(world);
    struct shepherd *shepherd = pick_shepherd(host);
    if (host->agent_alive && shepherd && !shepherd->marked)
        shepherd->alive = false;
    kill_agent(host);
}

void fault_kill_shepherd(struct world *world)
{
    struct shepherd *shepherd = pick_shepherd(pick_host(world));
    if (shepherd && shepherd->alive) {
        shepherd->alive = false;
        world->jobs[shepherd->status.job_id].disturbed = true;
    }
}

/* Nothing on a node is synced, so a reboot may lose all of it. */
void host_reboot(struct host *host)
{
    kill_agent(host);
    wipe(host);
    host->boots++;
    for (size_t id = 0; id < MOST_JOBS; id++)
        host->world->jobs[id].disturbed = true;
}

void fault_reboot(struct world *world)
{
    host_reboot(pick_host(world));
}

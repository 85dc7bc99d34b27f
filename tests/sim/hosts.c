/* Nodes: the agent's real ledger and its real test of epochs, joined to the network and to the
 * parts' folders as agent.c and herd.c join them. */

#include <inttypes.h>
#include <stdio.h>

#include "folder.h"

static struct folder *folder_of(void *host, const struct part_status *part)
{
    return folder_find(host, part->job_id, part->run);
}

static bool launch(void *driver, const struct order *order, struct error *err)
{
    check_launch(driver, order);
    folder_start_shepherd(folder_create(driver, order), false);
    return true;
}

static void post(struct folder *folder, struct behest behest)
{
    if (!folder || !folder->is_leashed)
        return;
    struct posted *posted = VEC_ADD(&folder->behests);
    posted->leash = folder->leashes;
    object_copy(&behest_schema, &posted->behest, &behest);
}

static void steer(void *driver, const struct part_status *part, const struct steering *steering)
{
    post(folder_of(driver, part), (struct behest){*steering});
}

static void order_step(void *driver, const struct part_status *part, const struct step_order *step)
{
    post(folder_of(driver, part), (struct behest){.is_for_step = true, *step});
}

static bool sweep(void *driver, const struct part_status *part, struct error *err)
{
    struct folder *folder = folder_of(driver, part);
    CHECK(folder->host->world, ONCE, !folder->fiber);
    folder_start_shepherd(folder, true);
    return true;
}

static void sync_result(void *driver, const struct part_status *part)
{
    folder_of(driver, part)->is_synced = true;
}

static void erase(void *driver, const struct part_status *part)
{
    struct folder *folder = folder_of(driver, part);
    CHECK(folder->host->world, EXCLUSIVE, !folder->fiber);
    folder_erase(folder);
}

static void send_report(void *driver, struct report *report)
{
    struct host *host = driver;
    struct report whole = *report;
    char incarnation[24];
    if (report->kind == REPORT_HELLO) {
        snprintf(incarnation, sizeof incarnation, "%" PRId64, host->boots);
        whole.node = host->name;
        whole.facts = host->site.facts;
        whole.facts.incarnation = incarnation;
        whole.hooks_hash = host->hooks.order.hooks_hash;
    }
    whole.vitals = (struct vitals){1000 * host->world->steady, .checkup = host->checkup};
    whole.vitals.checked = host->checkup.program;
    if (whole.vitals.checked && host->world->steady < host->sick_until)
        whole.vitals.fault = (char *)"it is sick";
    network_send(host->connection, FRAME_REPORT, &whole);
}

/* Nothing more is read from a link that its own side has closed. */
static void hang_up(void *driver)
{
    struct connection *connection = ((struct host *)driver)->connection;
    if (!connection)
        return;
    connection->cut = true;
    VEC_EACH (frame, &connection->from_server)
        buf_free(frame);
    connection->from_server.count = 0;
}

static const struct ledger_actions actions = {
    launch, steer, sweep, sync_result, erase, send_report, hang_up, order_step,
};

void hosts_init(struct world *world)
{
    for (int i = 0; i < NODES; i++) {
        struct host *host = &world->hosts[i];
        host->world = world;
        snprintf(host->name, sizeof host->name, "n%c", '1' + i);
        host->site =
            (struct site){host->name, .folder = (char *)"/dev/null", .hooks = &host->hooks};
        host->site.facts = (struct host_facts){NODE_CPUS, NODE_MEM, .abilities = ABILITY_LOWER};
        host->date_ahead = world->now / 2 + world_pick(world, world->now);
    }
}

static void kill_agent(struct host *host)
{
    ledger_free(&host->ledger);
    network_hang_up(&host->connection);
    VEC_EACH (folder, &host->folders)
        folder_unleash(*folder);
    host->agent_alive = false;
    object_free(&checkup_schema, &host->checkup);
}

static void wipe(struct host *host)
{
    while (host->folders.count)
        folder_erase(host->folders.items[0]);
    VEC_FREE(&host->folders);
    object_free(&order_schema, &host->hooks.order);
}

void hosts_free(struct world *world)
{
    for (size_t i = 0; i < NODES; i++) {
        kill_agent(&world->hosts[i]);
        wipe(&world->hosts[i]);
    }
}

/* Its folder goes if no part is live, and the next agent makes the node anew. */
static void leave(struct host *host, const struct order *order)
{
    bool is_empty = !ledger_live(&host->ledger);
    CHECK(host->world, CONSISTENT, text_equal(order->text, "the node was deleted"));
    kill_agent(host);
    if (is_empty) {
        wipe(host);
        host->boots++;
        host->world->excuses |= DISTURBED;
    }
}

static void obey(struct host *host, const struct order *order)
{
    if (order->job_id)
        world_say(host->world, "%s gets order %d of epoch %d for %d.%d: stop %d, yield %d %d/%d",
                  host->name, order->kind, (int)order->epoch, (int)order->job_id, (int)order->run,
                  order->steering.stop, (int)order->steering.yield.serial,
                  order->steering.yield.restraint, order->steering.yield.eviction);
    if (order->kind == ORDER_LEAVE) {
        leave(host, order);
    } else if (order->kind == ORDER_HOOKS) {
        object_free(&order_schema, &host->hooks.order);
        object_copy(&order_schema, &host->hooks.order, order);
    } else if (order->kind == ORDER_CHECKUP) {
        object_free(&checkup_schema, &host->checkup);
        object_copy(&checkup_schema, &host->checkup, &order->checkup);
        host->checkup.again = false;
    } else {
        ledger_obey(&host->ledger, order);
    }
}

void host_receive(struct host *host, const struct frame *frame)
{
    struct order order;
    struct error err;
    CHECK(host->world, CONSISTENT, frame_decode(frame, FRAME_ORDER, &order, &err));
    if (epoch_accept(&host->epoch, &host->site, order.epoch)) {
        host->world->met[MET_STALE_ORDER] += order.epoch < host->world->epoch;
        obey(host, &order);
    } else {
        hang_up(host);
    }
    object_free(&order_schema, &order);
}

void host_lost_server(struct host *host)
{
    network_hang_up(&host->connection);
    ledger_disconnect(&host->ledger);
}

/* The ledger may erase the folder, so it is given a copy of the status. */
static void tell(struct folder *folder, const struct part_status *known,
                 void (*news)(struct ledger *, const struct part_status *, enum finding))
{
    const struct part_status *result = known->outcome ? known : &folder->result;
    enum finding finding = folder->fiber       ? FOUND_LIVE
                           : result->outcome   ? FOUND_ENDED
                           : folder->is_marked ? FOUND_ABANDONED
                                               : FOUND_UNSTARTED;
    struct part_status status;
    object_copy(&part_status_schema, &status, finding == FOUND_ENDED ? result : known);
    (folder->fiber ? folder_leash : folder_unleash)(folder);
    news(&folder->host->ledger, &status, finding);
    object_free(&part_status_schema, &status);
}

static void start_agent(struct host *host)
{
    world_say(host->world, "the agent of %s starts", host->name);
    host->ledger = (struct ledger){&actions, host};
    host->agent_alive = true;
    for (size_t i = host->folders.count; i-- > 0;)
        tell(host->folders.items[i], &host->folders.items[i]->record.status, ledger_recover);
}

/* It may find a server that no longer leads. */
static void dial(struct host *host)
{
    struct world *world = host->world;
    struct server *server = world_mishap(world, 3) ? server_deposed(world) : world->leader;
    if (!server->engine || host_is_cut_off(host))
        return;
    world_say(world, "%s dials%s", host->name, server == world->leader ? "" : " a stale leader");
    host->connection = network_connect(server);
    host->connection->host = host;
    ledger_connect(&host->ledger);
}

/* False if its channel had nothing. */
static bool hear(struct folder *folder)
{
    if (!folder->is_leashed || (!folder->news.count && folder->fiber))
        return false;
    if (!folder->news.count) {
        tell(folder, &folder->told, ledger_part_over);
        return true;
    }
    object_free(&part_status_schema, &folder->told);
    folder->told = folder->news.items[0];
    VEC_REMOVE(&folder->news, 0);
    if (folder->told.outcome == OUTCOME_NONE)
        ledger_progress(&folder->host->ledger, &folder->told);
    return true;
}

void step_agent(struct world *world)
{
    struct host *host = world_pick_host(world);
    size_t count = host->folders.count;
    size_t first = (size_t)world_pick(world, (int64_t)count);
    if (!host->agent_alive) {
        start_agent(host);
    } else if (server_deposed(world)->engine && world_mishap(world, 12)) {
        hang_up(host);
    } else if (!host->connection && world_pick(world, 2)) {
        dial(host);
    } else {
        for (size_t i = first; i < first + count && !hear(host->folders.items[i % count]);)
            i++;
    }
}

/* An agent that dies just after making a part's folder leaves it with no shepherd. */
void fault_kill_agent(struct world *world)
{
    struct host *host = world_pick_host(world);
    struct folder *folder = folder_pick(host);
    world_say(world, "that of %s", host->name);
    if (host->agent_alive && folder && !folder->is_marked && !folder->accepted)
        folder_lose_shepherd(folder);
    kill_agent(host);
}

/* What was not synced may be lost: a whole folder, or its result, or its mark too. */
static void cut_power(struct folder *folder)
{
    enum { NOTHING, RESULT, MARK, FOLDER };
    int64_t loss = folder->is_synced ? NOTHING : world_pick(folder->host->world, FOLDER + 1);
    folder_lose_shepherd(folder);
    folder->processes.count = 0;
    if (loss >= RESULT) {
        object_free(&part_status_schema, &folder->result);
        object_free(&part_status_schema, &folder->outcome);
    }
    folder->is_marked &= loss < MARK;
    if (loss == FOLDER)
        folder_erase(folder);
}

void host_reboot(struct host *host)
{
    world_say(host->world, "%s reboots", host->name);
    kill_agent(host);
    for (size_t i = host->folders.count; i-- > 0;)
        cut_power(host->folders.items[i]);
    host->boots++;
    host->world->excuses |= DISTURBED;
}

void fault_reboot(struct world *world)
{
    host_reboot(world_pick_host(world));
}

void fault_sicken(struct world *world)
{
    world_pick_host(world)->sick_until = world->steady + world_pick(world, 8);
}

/* The servers' driver. Their disk is a store in memory: a batch is on it once it has been written,
 * and a crash may come before that, or after it and before the engine is told.
 *
 * After a failover the old leader goes on as if it led, until a write of its own is refused. It is
 * the simulation that refuses it, as PostgreSQL would by the epoch. */

#include <string.h>

#include "core/state.h"
#include "store/read_ahead.h"
#include "world.h"

static void start_write(void *context, struct batch *batch)
{
    struct server *server = context;
    CHECK(server->world, STORED, !server->writing);
    /* Another thread would have it now, so the engine must not look at it. */
    server->writing = batch;
    server->taken = *batch;
    memset(batch, 0xff, sizeof *batch);
}

static void log_for_core(void *context, const char *line)
{
    const struct server *server = context;
    world_say(server->world, "%s: %s", server == server->world->leader ? "log" : "stale log", line);
    CHECK(server->world, PROGRESS, !strstr(line, "has not settled"));
}

struct reading {
    take_body *take;
    void *context;
    struct error *err;
    bool ok;
};

static void take_row(void *context, const struct sql_value *row)
{
    struct reading *reading = context;
    reading->ok =
        reading->ok && reading->take(reading->context, row->data, row->size, reading->err);
}

/* In place of the real one, whose threads would take a tenth of the time. */
bool read_ahead(struct store *store, enum statement statement, take_body *take, void *context,
                struct error *err)
{
    struct reading reading = {take, context, err, true};
    SQL_ROWS(store, statement, take_row, &reading);
    return reading.ok;
}

struct engine *server_rebuild(struct world *world, const struct engine_driver *driver, int64_t now)
{
    struct error err;
    struct core_options options = {.host = "head",
                                   .most_awake = world->most_awake,
                                   .slice = world->slice,
                                   .feed_from = world->has[WITH_READERS] ? world->steps : 0};
    struct engine *engine = engine_load(options, driver, world->disk, now, &err);
    CHECK(world, STORED, engine);
    return engine;
}

struct server *server_deposed(struct world *world)
{
    return &world->servers[world->leader == world->servers];
}

static void stir(struct server *server)
{
    server->turn_due = true;
    if (server != server->world->leader)
        return;
    server->world->is_unchecked = true;
    server->world->is_compared = false;
}

void server_step(struct server *server, struct event event)
{
    engine_step(server->engine, event);
    stir(server);
}

void server_request(struct server *server, struct event event, struct request *request)
{
    engine_request(server->engine, event, request);
    stir(server);
}

void step_start_server(struct world *world)
{
    struct server *server = world->leader;
    if (server->engine)
        return;
    const struct engine_driver driver = {
        .context = server,
        .send = network_from_server,
        .write = start_write,
        .log = log_for_core,
        .raise = hooking_raise,
        .raise_stored = hooking_raise_stored,
        .fence = fence_asked,
        .mail = check_mail,
    };
    world_say(world, "a server starts");
    world->epoch++;
    world->met[MET_RESTART]++;
    server->engine = server_rebuild(world, &driver, world->now);
    engine_start(server->engine, world->epoch);
    for (size_t i = 0; i < NODES; i++)
        world->hosts[i].unheard = 0;
    stir(server);
    starts_take_as_read(world, world_core(world));
    if (!world_core(world)->cluster.settings.sched.checkpoint_action)
        admins_set_up(world);
}

static void receive_report(const struct connection *from, const struct frame *frame)
{
    struct server *server = from->server;
    struct world *world = server->world;
    struct report report;
    struct error err;
    CHECK(world, CONSISTENT, frame_decode(frame, FRAME_REPORT, &report, &err));
    VEC_EACH (part, &report.parts)
        world_say(world, "%s reports %d.%d: outcome %d, yielded %d%s", from->host->name,
                  (int)part->job_id, (int)part->run, part->outcome, (int)part->yielded,
                  part->yield_fault ? " in vain" : "");
    server_step(server, (struct event){EVENT_REPORT, world->now, from->id, from->caller,
                                       .report = &report});
    const struct live_node *node =
        cluster_node(&engine_core(server->engine)->cluster, from->host->name);
    if (server == world->leader && node && node->link == from->id)
        from->host->unheard = 0;
    object_free(&report_schema, &report);
}

void server_receive(const struct connection *from, const struct frame *frame)
{
    struct world *world = from->server->world;
    struct event event = {EVENT_REQUEST, world->now, from->id, from->caller};
    struct request request;
    struct error err;
    if (from->host) {
        receive_report(from, frame);
        return;
    }
    CHECK(world, CONSISTENT, frame_decode(frame, FRAME_REQUEST, &request, &err));
    world_say(world, "%s arrives", request.key);
    if (!hooking_hold(from->server, &event, &request))
        server_request(from->server, event, &request);
    object_free(&request_schema, &request);
}

/* As the real loop does, it turns only after an event or at the time that the core asked for. */
void server_turn(struct server *server)
{
    int64_t now = server->world->now;
    if (!server->engine || (!server->turn_due && now < core_next_wake(engine_core(server->engine))))
        return;
    int64_t wake = engine_turn(server->engine, now, world_pick(server->world, 2));
    stir(server);
    server->turn_due = wake <= now || engine_is_holding(server->engine);
}

static struct server *pick_server(struct world *world)
{
    struct server *deposed = server_deposed(world);
    return deposed->engine && world_pick(world, 4) == 0 ? deposed : world->leader;
}

void step_turn(struct world *world)
{
    server_turn(pick_server(world));
}

static void write_to_disk(struct server *server)
{
    struct world *world = server->world;
    *server->writing = server->taken;
    CHECK(world, STORED, store_write(world->disk, server->writing));
    server->taken = *server->writing;
    server->is_committed = true;
    VEC_EACH (change, server->writing)
        if (change->record == RECORD_JOB)
            check_stored_job(world, change);
}

void server_kill(struct server *server)
{
    if (server->writing)
        *server->writing = server->taken;
    engine_close(server->engine);
    server->engine = NULL;
    server->writing = NULL;
    server->is_committed = false;
    hooking_drop(server);
    network_server_died(server);
}

void step_finish_write(struct world *world)
{
    struct server *server = pick_server(world);
    bool is_refused = server != world->leader && !server->is_committed;
    if (is_refused && (!world->is_stormy || (server->writing && world_mishap(world, 4))))
        server_kill(server);
    if (is_refused || !server->writing)
        return;
    if (!server->is_committed)
        write_to_disk(server);
    *server->writing = server->taken;
    server->writing = NULL;
    server->is_committed = false;
    engine_written(server->engine, world->now);
    stir(server);
}

/* Its last write may or may not have reached the disk. */
static void end_term(struct world *world)
{
    if (world->leader->writing && world_pick(world, 2))
        write_to_disk(world->leader);
    for (size_t i = 0; i < NODES; i++)
        world->hosts[i].fence = FENCING_NONE;
}

/* A commit that fails has the same sequel, so this stands for that too. */
void fault_kill_server(struct world *world)
{
    end_term(world);
    server_kill(world->leader);
}

void fault_fail_over(struct world *world)
{
    end_term(world);
    world->leader = server_deposed(world);
    server_kill(world->leader);
    step_start_server(world);
}

/* Connections that deliver in order, late, or not at all. A stream does not repeat itself, but
 * orders are said to be safe to repeat, so some are. */

#include <stdlib.h>

#include "world.h"

struct connection *network_connect(struct server *server)
{
    struct world *world = server->world;
    struct connection *connection = mem_alloc(1, sizeof *connection);
    connection->id = ++world->last_connection;
    connection->server = server;
    connection->caller = &as_root;
    connection->server_end = connection->far_end = true;
    *VEC_ADD(&world->connections) = connection;
    return connection;
}

void network_send(struct connection *connection, enum frame_type type, const void *message)
{
    if (connection && !connection->cut)
        frame_encode(type, message, VEC_ADD(&connection->to_server));
}

void network_hang_up(struct connection **connection)
{
    if (*connection) {
        (*connection)->cut = true;
        (*connection)->far_end = false;
    }
    *connection = NULL;
}

void network_from_server(void *server, int64_t link, struct buf *frame)
{
    VEC_EACH (connection, &((struct server *)server)->world->connections) {
        if ((*connection)->id == link && !(*connection)->cut) {
            *VEC_ADD(&(*connection)->from_server) = *frame;
            return;
        }
    }
    buf_free(frame);
}

void network_server_died(struct server *server)
{
    VEC_EACH (connection, &server->world->connections) {
        if ((*connection)->server != server)
            continue;
        (*connection)->cut = true;
        (*connection)->server_end = false;
    }
}

static void free_wire(struct wire *wire)
{
    VEC_EACH (frame, wire)
        buf_free(frame);
    VEC_FREE(wire);
}

static void drop(struct world *world, size_t index)
{
    struct connection *connection = world->connections.items[index];
    free_wire(&connection->to_server);
    free_wire(&connection->from_server);
    free(connection);
    VEC_REMOVE(&world->connections, index);
}

void network_free(struct world *world)
{
    while (world->connections.count)
        drop(world, 0);
    VEC_FREE(&world->connections);
}

static void notice_cut(struct connection *connection, bool at_server)
{
    struct server *server = connection->server;
    if (at_server) {
        connection->server_end = false;
        if (connection->host)
            server_step(server, (struct event){EVENT_HANGUP, server->world->now, connection->id});
    } else if (connection->host) {
        host_lost_server(connection->host);
    } else {
        network_hang_up(&connection->user->connection);
    }
}

/* False if nothing could happen on that wire. */
static bool deliver(struct world *world, struct connection *connection, bool to_server)
{
    struct wire *wire = to_server ? &connection->to_server : &connection->from_server;
    if (!(to_server ? connection->server_end : connection->far_end) ||
        (!wire->count && !connection->cut) || world->steps < wire->stalled_until ||
        host_is_cut_off(connection->host))
        return false;
    if (connection->cut && (wire->count == 0 || world_pick(world, 3) == 0)) {
        notice_cut(connection, to_server);
        return true;
    }
    struct buf bytes = wire->items[0];
    struct frame frame;
    VEC_REMOVE(wire, 0);
    CHECK(world, CONSISTENT, frame_scan(bytes.data, bytes.size, &frame) == FRAME_WHOLE);
    if (to_server)
        server_receive(connection, &frame);
    else if (connection->host)
        host_receive(connection->host, &frame);
    else
        user_receive(world, connection->user, &frame);
    buf_free(&bytes);
    return true;
}

void step_deliver(struct world *world)
{
    size_t wires = 2 * world->connections.count;
    size_t first = (size_t)world_pick(world, (int64_t)wires);
    for (size_t i = first; i < first + wires; i++) {
        size_t index = i % wires / 2;
        struct connection *connection = world->connections.items[index];
        bool has_moved = deliver(world, connection, i % 2);
        bool is_gone = !connection->server_end && !connection->far_end;
        if (is_gone)
            drop(world, index);
        if (has_moved || is_gone)
            return;
    }
}

static struct connection *pick(struct world *world)
{
    int64_t count = (int64_t)world->connections.count;
    return count ? world->connections.items[world_pick(world, count)] : NULL;
}

void fault_cut(struct world *world)
{
    struct connection *connection = pick(world);
    if (connection)
        connection->cut = true;
}

void fault_stall(struct world *world)
{
    enum { LONGEST = 400 };
    struct connection *connection = pick(world);
    if (connection)
        (world_pick(world, 2) ? &connection->to_server : &connection->from_server)->stalled_until =
            world->steps + world_pick(world, LONGEST);
}

void fault_repeat_order(struct world *world)
{
    struct connection *connection = pick(world);
    if (!connection || !connection->host || !connection->from_server.count)
        return;
    struct buf order = connection->from_server.items[0];
    buf_add(VEC_INSERT(&connection->from_server, 1), order.data, order.size);
}

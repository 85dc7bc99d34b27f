/* Connections that deliver in order, late, or not at all. */

#include <stdlib.h>

#include "world.h"

struct connection *network_connect(struct world *world)
{
    if (!world->engine)
        return NULL;
    struct connection *connection = mem_alloc(1, sizeof *connection);
    connection->id = ++world->last_connection;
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

void network_from_server(void *world, int64_t link, struct buf *frame)
{
    VEC_EACH (connection, &((struct world *)world)->connections) {
        if ((*connection)->id == link && !(*connection)->cut) {
            *VEC_ADD(&(*connection)->from_server) = *frame;
            return;
        }
    }
    buf_free(frame);
}

void network_server_died(struct world *world)
{
    VEC_EACH (connection, &world->connections) {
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

static void notice_cut(struct world *world, struct connection *connection, bool at_server)
{
    if (at_server) {
        connection->server_end = false;
        server_hang_up(world, connection);
    } else if (connection->host) {
        host_lost_server(connection->host);
    } else {
        network_hang_up(&connection->user->connection);
    }
}

static void deliver(struct world *world, struct connection *connection, bool to_server)
{
    struct wire *wire = to_server ? &connection->to_server : &connection->from_server;
    if (!(to_server ? connection->server_end : connection->far_end) ||
        host_is_cut_off(connection->host))
        return;
    if (connection->cut && (wire->count == 0 || world_pick(world, 3) == 0)) {
        notice_cut(world, connection, to_server);
        return;
    }
    if (wire->count == 0)
        return;
    struct buf bytes = wire->items[0];
    struct frame frame;
    VEC_REMOVE(wire, 0);
    CHECK(world, frame_scan(bytes.data, bytes.size, &frame) == FRAME_WHOLE);
    if (to_server)
        server_receive(world, connection, &frame);
    else if (connection->host)
        host_receive(connection->host, &frame);
    else
        user_receive(world, connection->user, &frame);
    buf_free(&bytes);
}

void step_deliver(struct world *world)
{
    if (world->connections.count == 0)
        return;
    size_t index = (size_t)world_pick(world, (int64_t)world->connections.count);
    struct connection *connection = world->connections.items[index];
    deliver(world, connection, world_pick(world, 2));
    if (!connection->server_end && !connection->far_end)
        drop(world, index);
}

void fault_cut(struct world *world)
{
    if (world->connections.count)
        world->connections.items[world_pick(world, (int64_t)world->connections.count)]->cut = true;
}

/* A whole server, on a store in memory, given any requests and reports. An input is messages
 * between marks, each a byte that says who sends it and how much later, and then its body. */

#include <string.h>

#include "base/units.h"
#include "server/engine.h"
#include "targets.h"
#include "wire/frame.h"

#define MARK "\xc1\xc1" /* no MessagePack value starts so */

enum { NODES = 3, MOST_MESSAGES = 24, MOST_TURNS = 50 };
enum { WHO = 0x3, IS_REPORT = 0x4, WAIT_SHIFT = 5 };

static const struct identity callers[] = {
    {0, 0, (char *)"root", (char *)"root", (char *)"head"},
    {1, 1, (char *)"daemon", (char *)"daemon", (char *)"head"},
    {2, 2, (char *)"bin", (char *)"bin", (char *)"head"},
    {0, 0, (char *)"root", (char *)"root", (char *)"node1", true},
};

struct server {
    struct store *store;
    struct engine *engine;
    struct batch *writing;
    int64_t now;
    int64_t links;
};

static void drop_frame(void *context, int64_t link, struct buf *frame)
{
    buf_free(frame);
}

static void start_write(void *context, struct batch *batch)
{
    ((struct server *)context)->writing = batch;
}

static void drop_text(void *context, const char *text)
{
}

static bool raise_nothing(void *context, const struct occasion *occasion)
{
    return false;
}

static void settle(struct server *server)
{
    for (int turn = 0; turn < MOST_TURNS; turn++) {
        engine_turn(server->engine, server->now, false);
        struct batch *batch = server->writing;
        if (!batch)
            return;
        server->writing = NULL;
        REQUIRE(store_write(server->store, batch));
        engine_written(server->engine, server->now);
    }
}

static void open_engine(struct server *server)
{
    const struct engine_driver driver = {server,        drop_frame, start_write, drop_text,
                                         raise_nothing, NULL,       drop_text};
    struct error err;
    server->engine = engine_load((struct core_options){.host = "head"}, &driver, server->store,
                                 server->now, &err);
    REQUIRE(server->engine);
    engine_start(server->engine, 0);
    settle(server);
}

static void report(struct server *server, int64_t link, const struct report *message)
{
    engine_step(server->engine,
                (struct event){EVENT_REPORT, server->now, link, callers, .report = message});
}

static void add_nodes(struct server *server)
{
    static const char *const names[NODES] = {"node1", "node2", "node3"};
    for (size_t i = 0; i < NODES; i++)
        report(server, ++server->links,
               &(struct report){.kind = REPORT_HELLO,
                                .node = (char *)names[i],
                                .facts = {4, 8 * GIB, .incarnation = (char *)"first"}});
    settle(server);
}

static void deliver(struct server *server, unsigned char how, const char *body, size_t size)
{
    static const int64_t waits[] = {0, 0, 0, 0, 1, 20, 700, 100000};
    struct error err;
    server->now += waits[how >> WAIT_SHIFT];
    if (how & IS_REPORT) {
        struct report message;
        if (frame_decode(&(struct frame){FRAME_REPORT, body, size}, FRAME_REPORT, &message, &err))
            report(server, 1 + (how & WHO) % NODES, &message);
        object_free(&report_schema, &message);
    } else {
        struct request message;
        struct event event = {EVENT_REQUEST, server->now, ++server->links, &callers[how & WHO]};
        if (frame_decode(&(struct frame){FRAME_REQUEST, body, size}, FRAME_REQUEST, &message, &err))
            engine_request(server->engine, event, &message);
        object_free(&request_schema, &message);
    }
    settle(server);
}

/* Whatever was stored, the server starts again from it. */
void fuzz_server(const struct buf *input)
{
    struct error err;
    struct server server = {store_open(":memory:", STORE_WRITE, &err), .now = 1800000000};
    const char *end = input->data + input->size;
    const char *next = input->data;
    REQUIRE(server.store);
    open_engine(&server);
    add_nodes(&server);
    for (int count = 0; next < end && count < MOST_MESSAGES; count++) {
        const char *mark = memmem(next + 1, (size_t)(end - next - 1), MARK, strlen(MARK));
        deliver(&server, (unsigned char)*next, next + 1, (size_t)((mark ? mark : end) - next - 1));
        next = mark ? mark + strlen(MARK) : end;
    }
    engine_close(server.engine);
    open_engine(&server);
    add_nodes(&server);
    engine_close(server.engine);
    store_close(server.store);
}

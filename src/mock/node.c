#include "mock/node.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "mock/courier.h"
#include "model/mock.h"

/* The ledger asks only about a run that it has launched. */
static size_t find_actor(const struct mock_node *node, const struct part_status *part)
{
    size_t index = 0;
    while (!actor_plays(node->actors.items[index], part))
        index++;
    return index;
}

static bool act_launch(void *driver, const struct order *order, struct error *err)
{
    struct mock_node *node = driver;
    const struct stored_values *values = &order->job.values;
    if (values->set && !node->site->is_remote && !text_equal(values->set, node->values)) {
        text_set(&node->values, values->set);
        mock_fetch_values(&node->site->loop, node->site->home, values);
    }
    *VEC_ADD(&node->actors) = actor_start(&node->site->loop, &node->ledger, order);
    return true;
}

static void act_steer(void *driver, const struct part_status *part, const struct steering *steering)
{
    struct mock_node *node = driver;
    actor_steer(node->actors.items[find_actor(node, part)], steering);
}

static void act_order_step(void *driver, const struct part_status *part,
                           const struct step_order *step)
{
    struct mock_node *node = driver;
    actor_order_step(node->actors.items[find_actor(node, part)], step);
}

static void act_sync(void *driver, const struct part_status *part)
{
}

/* A launch that was malformed has no actor. */
static void act_erase(void *driver, const struct part_status *part)
{
    struct actors *actors = &((struct mock_node *)driver)->actors;
    for (size_t i = 0; i < actors->count; i++) {
        if (actor_plays(actors->items[i], part)) {
            actor_dismiss(actors->items[i]);
            VEC_REMOVE(actors, i);
            return;
        }
    }
}

static void act_send(void *driver, struct report *report)
{
    struct mock_node *node = driver;
    const struct host_facts *facts = &node->site->facts;
    struct report whole = *report;
    struct buf frame = {0};
    if (report->kind == REPORT_HELLO) {
        whole.node = node->name;
        whole.facts = *facts;
        whole.hooks_hash = node->hooks_hash;
    }
    whole.free_mem = facts->mem;
    whole.vitals = (struct vitals){(int64_t)uv_now(&node->site->loop), facts->mem,
                                   node->checkup.program != NULL, .checkup = node->checkup};
    frame_encode(FRAME_REPORT, &whole, &frame);
    link_queue(node->link, &frame);
}

static void act_hang_up(void *driver)
{
    link_close(((struct mock_node *)driver)->link);
}

/* No actor is ever lost, so there is nothing to sweep. */
static const struct ledger_actions actions = {
    .launch = act_launch,
    .steer = act_steer,
    .sync = act_sync,
    .erase = act_erase,
    .send = act_send,
    .hang_up = act_hang_up,
    .order_step = act_order_step,
};

static void on_beat(uv_timer_t *timer)
{
    ledger_report(&CONTAINER_OF(timer, struct mock_node, beat)->ledger);
}

static void keep_beating(struct mock_node *node)
{
    int64_t timeout = node->checkup.timeout ? node->checkup.timeout : USUAL_NODE_TIMEOUT;
    uint64_t every = (uint64_t)timeout * 1000 / BEATS_PER_TIMEOUT;
    uv_timer_start(&node->beat, on_beat, every * (uint64_t)node->phase / 1000, every);
}

/* Its health check passes without being run. */
static void follow(struct mock_node *node, const struct checkup *wish)
{
    object_free(&checkup_schema, &node->checkup);
    object_copy(&checkup_schema, &node->checkup, wish);
    node->checkup.again = false;
    keep_beating(node);
    ledger_report(&node->ledger);
}

void mock_node_hear(struct mock_node *node, const struct frame *frame)
{
    struct order order;
    struct error err;
    if (frame->type == FRAME_STREAM)
        return;
    if (!frame_decode(frame, FRAME_ORDER, &order, &err)) {
        log_line("%s cannot understand the server: %s", node->name, err.text);
        link_close(node->link);
    } else if (order.kind == ORDER_LEAVE) {
        log_line("%s was told to leave: %s", node->name, text_or(order.text, "no reason"));
        node->has_left = true;
        link_close(node->link);
    } else if (order.kind == ORDER_CHECKUP) {
        follow(node, &order.checkup);
    } else if (order.kind == ORDER_HOOKS) {
        text_set(&node->hooks_hash, order.hooks_hash);
    } else {
        ledger_obey(&node->ledger, &order);
    }
    object_free(&order_schema, &order);
}

void mock_node_connect(struct mock_node *node, struct link *link)
{
    node->link = link;
    ledger_connect(&node->ledger);
    link_resume(link);
}

void mock_node_disconnect(struct mock_node *node)
{
    node->link = NULL;
    ledger_disconnect(&node->ledger);
}

void mock_node_open(struct mock_node *node, struct mock_site *site, int64_t number)
{
    enum { STRIDE = 617 }; /* so that even a few nodes are spread out */
    *node = (struct mock_node){site, text_format(MOCK_PREFIX "%" PRId64, number),
                               number * STRIDE % 1000, .ledger = {&actions, node}};
    uv_timer_init(&site->loop, &node->beat);
    keep_beating(node);
}

void mock_node_close(struct mock_node *node)
{
    uv_close((uv_handle_t *)&node->beat, NULL);
    VEC_EACH (actor, &node->actors)
        actor_dismiss(*actor);
    VEC_FREE(&node->actors);
    ledger_free(&node->ledger);
    object_free(&checkup_schema, &node->checkup);
    free(node->hooks_hash);
    free(node->values);
    free(node->name);
}

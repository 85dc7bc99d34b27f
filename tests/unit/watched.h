/* For tests of watching over nodes: ticks, and agents that beat. */
#pragma once

#include <string.h>

#include "urgent.h"

/* The steady clock of every node. The date may be set, so it is kept apart. */
static int64_t steady_ms = 5000;

static inline void send_from(struct rig *rig, const char *node, struct report report)
{
    report.vitals.clock_ms = steady_ms;
    rig_step(rig, (struct event){EVENT_REPORT, 0, rig_node(rig, node)->link, &as_root,
                                 .report = &report});
}

static inline void tell(struct rig *rig, const char *node, struct part_status status)
{
    send_from(rig, node, (struct report){REPORT_STATUS, .parts = {&status, 1}});
}

/* Every connected node beats each second, but for those named in `silent`. */
static inline void pass(struct rig *rig, int64_t seconds, const char *silent)
{
    while (seconds-- > 0) {
        VEC_EACH (node, &rig->core->cluster.nodes)
            if ((*node)->link && !strstr(silent, (*node)->node.name))
                send_from(rig, (*node)->node.name, (struct report){REPORT_STATUS});
        rig->now++;
        steady_ms += 1000;
        rig_step(rig, (struct event){EVENT_TICK});
    }
}

static inline void set_server(struct rig *rig, const char *name, const char *value)
{
    assert_set(rig, CONFIG_SERVER, "", name, value);
}

static inline const struct order *order_of_kind(const struct rig *rig, enum order_kind kind)
{
    VEC_EACH (order, &rig->orders)
        if (order->kind == kind)
            return order;
    return NULL;
}

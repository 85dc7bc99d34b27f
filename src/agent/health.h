/* The agent's heartbeats, its health check, and what both tell the server: see core/health.h. They
 * go on while the server is away, and neither ever touches a job. */
#pragma once

#include <uv.h>

#include "agent/herd.h"

struct health {
    const struct site *site;
    struct herd *herd;
    uv_timer_t beat;
    uv_timer_t check;    /* runs between checks */
    struct probe *probe; /* NULL between checks */
    struct vitals vitals;
};

/* Once the site is open. */
void health_start(struct health *health, struct herd *herd);
/* Does nothing unless it was started. The caller closes the loop's handles. */
void health_stop(struct health *health);

/* For each report. What it gives is lent. */
struct vitals health_vitals(struct health *health, const struct report *report);
/* For each order: obeys a CHECKUP, and puts the dates that jobs see on this node's clock. */
void health_hear(struct health *health, struct order *order);

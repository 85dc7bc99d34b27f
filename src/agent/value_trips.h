/* The couriers that an agent has under way, watched on its loop. */
#pragma once

#include <uv.h>

#include "agent/value_courier.h"

/* Set the first four; the rest starts as zeros. */
struct trips {
    uv_loop_t *loop;
    const struct site *site;
    const char *shelf;
    void (*over)(struct trips *trips, const char *key); /* whether it went well or not */
    struct {
        VEC_FIELDS(struct trip *);
    } all;
};

/* `key` and `fetch` are as for courier_start(). A failure is logged. */
void trips_start(struct trips *trips, const char *key, const struct fetch *fetch);
/* Whether one is fetching that set. */
bool trips_bring(const struct trips *trips, const char *key);
/* Kills them all. The loop must then run once more. */
void trips_end(struct trips *trips);

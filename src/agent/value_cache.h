/* The node's copy of the stored values that have flag m, on a shelf (values/shelf.h) in its folder.
 *
 * A run holds its set from its launch until it is forgotten, by a file in held/, so a restarted
 * agent knows what is needed. A set that is missing is fetched by a child process on a connection
 * of its own, again and again while a run holds it. No job waits for that; a hook does, if it reads
 * a value. Sets that no run holds stay for later jobs, within a bound, and the least recent go
 * first.
 */
#pragma once

#include <uv.h>

#include "agent/site.h"
#include "model/order.h"

/* After site_open(). NULL on failure. */
struct value_cache *value_cache_open(uv_loop_t *loop, const struct site *site, struct error *err);
/* Takes NULL too. The loop must then run once more. */
void value_cache_close(struct value_cache *cache);

/* For each LAUNCH; it does nothing for a job with no such values. */
void value_cache_hold(struct value_cache *cache, const struct order *order);
void value_cache_release(struct value_cache *cache, const struct part_status *part);

/* Where the set of a launch order's job is, or will be; NULL if it has none. It does no I/O. */
char *value_cache_path(const struct site *site, const struct job *job);

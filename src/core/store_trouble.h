/* What may be asked while the store is short of room, or cannot be written at all.
 *
 * In the second case the core stands still: it hears only requests, and gives only replies. */
#pragma once

#include "core/call.h"

/* A request that must wait for a store that works is deferred. Its command asks again when the
 * connection closes. */
bool store_trouble_admits(struct call *call, struct error *err);
/* For a handler that is about to change something. */
bool store_takes_changes(const struct core *core, struct error *err);

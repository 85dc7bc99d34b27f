/* The server's hooks. They run in other processes, so a slow one delays only what it is asked
 * about. See core/hook_driver.h for how the work is shared with the core. */
#pragma once

#include "core/hook_driver.h"

struct daemon;

void server_hooks_open(struct daemon *daemon);
/* Kills the hooks that run, and drops what waits for them. Call it before the engine closes. */
void server_hooks_cancel(struct daemon *daemon);
void server_hooks_close(struct daemon *daemon);
/* Has a worker ready if some hook will want one. */
void server_hooks_warm(struct daemon *daemon);

/* As engine_request(), once any hooks have judged it. It may take what `request` owns. */
void hooks_request(struct daemon *daemon, struct event event, struct request *request);

/* An engine_driver's `raise` and `raise_stored`, whose context is the daemon. */
bool server_hooks_raise(void *context, const struct occasion *occasion);
void server_hooks_raise_stored(void *context);

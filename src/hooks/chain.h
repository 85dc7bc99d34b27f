/* The hooks of one event, run in turn on a libuv loop. Each sees the edits of those before it, and
 * the first that does not accept is the last. Any number of chains may run at once. */
#pragma once

#include <uv.h>

#include "hooks/call.h"

struct hook_chain;

struct hook_chain_owner {
    /* After each hook; may be NULL. The chain has already logged its messages and failure. */
    void (*ran)(void *data, const struct hook *hook, const struct hook_result *result);
    /* Once, and never from inside hook_chain_start(). `total` is the last hook's result, with the
     * edits of all. `after` is the input with them applied. The chain then frees itself. */
    void (*done)(void *data, const struct hook *last, struct hook_result *total,
                 struct hook_input *after);
    void *data;
};

/* Copies the hooks, of which there is at least one, and the input. With no input, it checks
 * their syntax. */
struct hook_chain *hook_chain_start(uv_loop_t *loop, struct hook_pool *pool,
                                    const struct hook *hooks, size_t count,
                                    const struct hook_input *input, struct hook_chain_owner owner);
/* Kills the running hook, and calls nothing more. Not from inside the chain's callbacks. */
void hook_chain_cancel(struct hook_chain *chain);

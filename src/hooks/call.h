/* Running a hook, without ever blocking the caller.
 *
 *   daemon --starts--> pool --forks--> worker --starts--> python3, or an executable
 *      \_________ one connection a call ___/
 *
 * The worker does all that can be slow: it spells the event, answers the hook's queries, enforces
 * the alarm and the memory limit, and kills the hook and its children if the caller goes away. */
#pragma once

#include "hooks/input.h"

struct hook_pool;
struct hook_call;

/* Starts no process. `folder` is the daemon's own, which jobs' owners must be able to enter. */
struct hook_pool *hook_pool_new(const char *folder);
/* Starts the pool, with no Python yet, for the daemon's forks to share. Cheap to repeat. */
void hook_pool_open(struct hook_pool *pool);
/* Starts the pool with one Python ready, so that the first call is fast. Cheap to repeat. */
void hook_pool_warm(struct hook_pool *pool);
/* Ends the pool and waits briefly for it. Free its calls first. It also ends if the daemon dies.
 * Either way, the calls of other processes run to their end. */
void hook_pool_free(struct hook_pool *pool);

/* In a fork of the daemon: ends the pool that this process had to start, if any. */
void hook_pool_leave(struct hook_pool *pool);

/* Never fails: trouble arrives as a result. With no `input`, it only checks the script, and a
 * syntax error is ENDING_FAILED. A fork of the daemon may use its copy of `pool`, even after
 * closing every descriptor: if the daemon is gone, the fork starts a pool of its own, as its child.
 */
struct hook_call *hook_call_start(struct hook_pool *pool, const struct hook *hook,
                                  const struct hook_input *input);
/* The same for the life of the call. */
int hook_call_fd(const struct hook_call *call);
/* By clock_steady_ms(): well after the alarm, in case the worker itself is stuck. */
int64_t hook_call_deadline(const struct hook_call *call);
/* Call it when the descriptor is readable, and at the deadline. NULL until the hook has ended; the
 * result then belongs to the call. */
struct hook_result *hook_call_step(struct hook_call *call);
/* Kills the hook if it still runs. */
void hook_call_free(struct hook_call *call);

/* Logs its messages, and any reject, failure and traceback. */
void hook_result_log(const struct hook_result *result);

/* `berthd hook-pool`. */
int hook_pool_main(int argc, char **argv);

/* Starting and stopping one daemon on this machine. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* Runs berthd in a session of its own, with nothing of the caller's but its environment. It frees
 * `args`. */
bool daemon_spawn(struct strings *args, const char *log, pid_t *pid, struct error *err);
/* If the child has exited, sets *pid to 0 and fails with the last line of its log. */
bool daemon_check_alive(pid_t *pid, const char *what, const char *log, struct error *err);

/* Returns a descriptor for daemon_await_stop(), so that a reused process id cannot be hit. */
int daemon_ask_to_stop(pid_t pid);
void daemon_await_stop(int process);

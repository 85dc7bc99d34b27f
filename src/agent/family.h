/* A job's processes as /proc shows them, which needs no privilege. A shepherd is a subreaper, so
 * however they detach themselves they stay among its descendants. */
#pragma once

#include <sys/types.h>

#include "model/job.h"

/* Signals each of the caller's descendants once. Those in the process group `group` (0: none) get
 * it in one step, so that no child being forked there is missed. */
void family_signal(pid_t group, int number);

/* CPU time of the caller's descendants, dead or (if `live`) alive, and the most memory that one of
 * the dead had or that the living have now. */
struct usage family_usage(bool live);

/* For when the shepherd is lost: kills the user's processes that started with `mark` in their
 * environment, and their descendants. False if there were none. */
bool family_kill_marked(uid_t uid, const char *mark);

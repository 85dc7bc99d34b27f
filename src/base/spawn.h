/* Starting a program in a session of its own, with no signal blocked or ignored. It copies none of
 * the caller's memory, so it takes no longer in a large process. */
#pragma once

#include <spawn.h>

/* Destroys `files`. Returns an errno, or 0. */
int spawn_in_session(pid_t *pid, const char *path, posix_spawn_file_actions_t *files,
                     const char *const *words, char *const *env);

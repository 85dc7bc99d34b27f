/* Reading the kernel's texts about cgroups. Nothing here does I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The folder of a process's own cgroup, given its /proc/PID/mountinfo and /proc/PID/cgroup: in the
 * v1 hierarchy that has `controller`, or for NULL in the v2 one. NULL if no mount shows it. */
char *hierarchy_own_folder(const char *mountinfo, const char *membership, const char *controller);

/* Whether `word` is in a list that commas or white space separate. */
bool hierarchy_lists(const char *list, const char *word);

/* The number on the line that starts with `key` and a space, or 0. */
int64_t hierarchy_counter(const char *text, const char *key);

/* Hooks that are not Python: executables that speak JSON, and Slurm's scripts. Each run is a
 * process of its own. */
#pragma once

#include "hooks/child.h"

/* `path` holds the hook's script. The verdict, or NULL after failing the run. */
json_t *program_run(const char *path, struct stage *stage, const struct leash *leash);
/* Fails the run if the kernel could not run it, or if it is a shell script with bad syntax. */
void program_check(const char *path, struct stage *stage, const struct leash *leash);

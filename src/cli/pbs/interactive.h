/* qsub -I: a job whose first node runs a shell, or a command, on the user's terminal. */
#pragma once

#include "cli/shared/allocation.h"

/* Returns 0, or an exit status after a message. */
int interactive_check(const struct job *job);
/* Sees a job that has been submitted to its end. Returns the exit status, which is the job's own
 * only with `block`. */
int interactive_run(struct allocation *allocation, const struct context *context, bool block);

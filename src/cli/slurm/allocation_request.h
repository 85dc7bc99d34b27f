/* Asking for the job of salloc or of a lone srun, with what Slurm says meanwhile. */
#pragma once

#include "cli/shared/allocation.h"
#include "cli/slurm/job_draft.h"

/* Completes the draft. */
int allocation_settle(struct job_draft *draft);
/* Submits it and waits. GO_ON once it runs; else it has been cancelled. Free the allocation
 * whatever the result. salloc says a little more than srun. */
int allocation_request(struct allocation *allocation, struct job_draft *draft, bool is_salloc);
/* "exceeded its time limit" and the like, if there is more to say than that it was revoked. */
const char *allocation_end_cause(const struct allocation *allocation);

/* A script may choose the status of these commands' own failures, by these variables. */
#define EXIT_ERROR "SLURM_EXIT_ERROR"
#define EXIT_IMMEDIATE "SLURM_EXIT_IMMEDIATE"
int chosen_status(const char *variable, int usual);

/* Forks and runs a command here, with these variables. Returns its process id, or -1 after a
 * message. Its end wakes ties_wait(), as a SIGCHLD to take. */
int command_start(const struct strings *words, const struct strings *env);

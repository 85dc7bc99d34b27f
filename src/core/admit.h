/* The checks, the routing and the defaults that a job meets when it is submitted, and again when it
 * is altered. After a failure the job may be half changed. */
#pragma once

#include "core/call.h"

bool admit_new(const struct call *call, struct job *job, struct error *err);
bool admit_altered(const struct call *call, struct job *job, const struct job *before, bool moved,
                   struct error *err);
/* A finished job that is to run again, under the settings as they are now. */
bool admit_again(const struct call *call, struct job *job, struct error *err);
/* A demand alone, which an operator gives in place of a job's own. */
bool admit_demand(const struct call *call, struct demand *demand, struct error *err);
bool admit_nice(const struct call *call, int64_t nice, int64_t before, struct error *err);

/* Gives the waiting jobs that have no walltime that of a max_wall which now holds for them. */
void admit_waiting_walltimes(struct core *core);
/* Sends on the jobs that wait in routing queues, where a destination now takes them. */
void admit_waiting_routes(struct core *core);

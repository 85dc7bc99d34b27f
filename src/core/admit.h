/* The checks and defaults that a job meets when it is submitted, and again when it is altered. */
#pragma once

#include "core/call.h"

/* Whether the job's queue, which is the default one if it names none, takes it from the caller. */
bool admit_to_queue(const struct call *call, struct job *job, struct error *err);
/* Fills in the defaults of its queue, then checks its request. */
bool admit_request(const struct call *call, struct job *job, struct error *err);
bool admit_nice(const struct call *call, int64_t nice, int64_t before, struct error *err);

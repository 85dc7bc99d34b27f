/* A run that has given up nodes, as it is and as it began. The job's own demand stays whole, for
 * the next run. */
#pragma once

#include "model/job.h"

/* Its demand, less what it has given up. A shallow copy: VEC_FREE() only its `chunks`. */
struct demand shrunk_demand(const struct job *job);
/* That demand's total of a resource. */
int64_t shrunk_amount(const struct job *job, const char *resource);
/* The job with all the parts that it began with. A shallow copy: VEC_FREE() only `run.parts`. */
struct job shrunk_undone(const struct job *job);

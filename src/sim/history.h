/* The running cluster's configuration and finished jobs, as a workload. */
#pragma once

#include "sim/workload.h"

/* Takes the jobs that ended in the last `seconds`, or with 0 all of them. */
bool history_read(int64_t seconds, struct workload *workload, struct error *err);
/* Adds what really happened to them. */
void history_add_actual(const struct workload *workload, struct schedules *schedules);

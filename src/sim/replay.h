/* The driver: it plays users, agents and the store to the real core, on a clock that jumps from one
 * event to the next. In each second it delivers all ends, then all arrivals, then one pass. The
 * core learns a run time only as it would on a live cluster, when the job ends. */
#pragma once

#include "sim/changes.h"
#include "sim/workload.h"

/* Makes the changes, then sets the policy unless that is NULL, and fills the new schedule, labelled
 * with the policy that was in force. Fails only if the core refuses one of those. */
bool replay_run(const struct workload *workload, const struct changes *changes, const char *policy,
                struct schedule *schedule, struct error *err);

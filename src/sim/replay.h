/* The driver: it plays users, agents and the store to the real core, on a clock that jumps from one
 * event to the next. In each second it delivers all ends, then all arrivals, then one pass, and
 * another if the nodes answer it. The core learns a run time only as it would on a live cluster,
 * when the job ends. */
#pragma once

#include "sim/changes.h"
#include "sim/workload.h"

/* The changes are made first. NULL leaves a setting as it is. */
struct variant {
    const struct changes *changes;
    const char *policy;
    const char *preempt_order;
    int64_t checkpoint_time;
    struct maintenance *maintenance; /* may be NULL; see sim/maintenance.h */
};

/* Fills the new schedule, labelled with the policy that was in force. Fails only if the core
 * refuses the variant. */
bool replay_run(const struct workload *workload, const struct variant *variant,
                struct schedule *schedule, struct error *err);

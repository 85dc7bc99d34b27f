/* When a run that has yielded gets its room back. See core/yield.h. */
#pragma once

#include "core/state.h"

/* Before a pass: works out when each restrained run should return, since only work that ends by
 * then may use what a suspended one has first call on. */
void restore_foresee(struct core *core);
/* After it: restores those that can be, and spares those whose notice no claim needs. */
void restore_settle(struct core *core);
/* A run that only waits for another to end leaves the `yielders`, so that passes do not visit it.
 * This brings it back, when its slots' tenants change or a claim names it. `job` may be NULL. */
void restore_rouse(struct core *core, const struct live_job *job);

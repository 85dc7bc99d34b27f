/* When a run that has yielded gets its room back. See core/yield.h. */
#pragma once

#include "core/state.h"

/* Before a pass: works out when each restrained run should return, since only work that ends by
 * then may use what a suspended one has first call on. */
void restore_foresee(struct core *core);
/* After it: restores those that can be, and spares those whose notice no claim needs. */
void restore_settle(struct core *core);

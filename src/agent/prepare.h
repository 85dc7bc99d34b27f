/* What comes before a part's script: its start hooks, and the wait for the job's other nodes. With
 * no hooks it waits for nothing. */
#pragma once

#include "agent/watch.h"

/* False if the part must not start: it was stopped, or its status has the outcome and the cause. */
bool prepare_part(struct shepherd *self);

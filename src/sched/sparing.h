/* Sparing as many of a scene's candidates as can be, and the dearest. */
#pragma once

#include "sched/scene.h"

/* The job fits with each candidate at its top strength, and still fits afterwards. By then no
 * victim could be spared, or let off more lightly, without that ceasing to be so. */
void sparing_choose(struct scene *scene);

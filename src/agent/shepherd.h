/* The process that owns one part of a job. It starts the script, obeys steering, keeps the
 * walltime, clears everything away and writes the result, with or without an agent to talk to. */
#pragma once

#include "agent/spool.h"

/* For a child of the agent that has every signal blocked. `listener` is the part's channel. With
 * no order it is a sweeper, which only clears away what a lost shepherd left. It may go on to other
 * parts: see spare.h. */
_Noreturn void shepherd_run(const struct site *site, const struct record *lent,
                            const struct order *order, int listener);

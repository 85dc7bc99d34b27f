/* Keeping lengths of time true when clocks differ or jump.
 *
 * Every date in the core is on the server's clock. A node's dates are never taken: it measures on
 * its steady clock, and the server places the result. When the server's own date is set, or a
 * server with another date takes over, whatever is being timed moves with it. Dates that people
 * chose, such as a start time or a reservation, stay. */
#pragma once

#include "core/state.h"

/* The date has been set forward by that much. */
void clock_jump(struct core *core, int64_t seconds);

/* For the first part of a run, as this server first hears of it from a node that has not rebooted.
 */
void clock_align(struct core *core, struct live_job *job, const struct vitals *vitals,
                 const struct part_status *status);
/* Puts the dates in the status of a run's first part on the server's clock. */
void clock_translate(struct core *core, struct live_job *job, const struct vitals *vitals,
                     struct part_status *status);

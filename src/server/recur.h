/* Expanding a standing reservation's iCalendar rule. It is the driver's work, since it reads the
 * system's time zones. */
#pragma once

#include "model/reservation.h"

/* Sets `later` to the starts of all the occurrences, in order; with no rule, to none. They keep the
 * first one's time of day in the rule's zone. The work is bounded, whatever the rule. */
bool recur_expand(struct reservation *reservation, struct error *err);
/* For core_options: appends up to `most` starts after those in `later`, if the rule has no end. */
void recur_more(const struct reservation *reservation, size_t most, struct ints *starts);

/* Every node, counted under the first test that it fails for a shape. */
#pragma once

#include "model/why.h"
#include "sched/room.h"

/* Adds to the empty `why` its blockages, most nodes first, and its fitting nodes. With a trial on
 * the calendar, the causes are told apart: too small, in use now, or booked for another job. */
void survey(const struct trial *trial, struct why *why);

/* Layouts for several groups of chunks that filling nodes in order does not find. */
#pragma once

#include "sched/share.h"

/* Tries the layout that the shape was last booked with, and then searches, with a bound on the
 * work, placing the groups in the given order. `shares` is empty, and stays so on failure. */
bool layout_find(const struct trial *t, const struct ints *groups, struct placement *shares);

/* Later jobs were let in around this layout, so it must be found again. */
void layout_remember(const struct cluster *cluster, struct shape *shape,
                     const struct placement *shares);

/* Placement: which nodes a shape gets. Nodes are tried in the order of the cluster's `by_fill`. */
#pragma once

#include "sched/share.h"

/* Fills the empty `placement`, which stays empty if the shape does not fit. Pools are not tested.
 */
bool place(const struct trial *trial, struct placement *placement);
/* With the pools. */
bool place_would_fit(const struct trial *trial);

/* Turning the names and text in a job's demand into checked resources, hosts and features. */
#pragma once

#include "sched/cluster.h"

/* `before` is the demand that this one replaces, or NULL. Resources that only operators may set are
 * refused to others, unless they were already there. Can be repeated. */
bool resolve_demand(const struct cluster *cluster, struct demand *demand, bool is_operator,
                    const struct demand *before, struct error *err);
/* Refuses a constraint that names a feature which no node has. */
bool resolve_features(const struct cluster *cluster, const struct demand *demand,
                      struct error *err);
/* Moves a resource of nodes that was asked for the whole job into its chunks. */
void resolve_spread(const struct cluster *cluster, struct demand *demand);

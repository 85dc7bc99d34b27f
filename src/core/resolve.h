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
/* Moves a resource between the whole job and its chunks, after its flag h has changed. */
void resolve_relevel(const struct cluster *cluster, const struct resource_def *def,
                     struct demand *demand);

/* Gives a job, whose demand is resolved, the stored values that came with its request, unless it
 * would then have too many resources. */
bool resolve_values(const struct cluster *cluster, const struct stored_values *asked,
                    struct job *job, struct error *err);
/* Drops the defaults that were given for resources whose values are stored. */
void resolve_drop_stored(const struct cluster *cluster, struct job *job);

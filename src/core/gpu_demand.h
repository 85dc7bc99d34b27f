/* Settling what a job asks of GPUs, so that the scheduler sees only plain counts. */
#pragma once

#include "sched/cluster.h"

/* Raises ngpus to cover those that are asked for by type. */
void gpu_demand_count_types(const struct cluster *cluster, struct demand *demand);
/* Shares out a total, and works out the CPUs and memory that go with each GPU. `before` is the
 * demand that this one replaces, or NULL. Can be repeated. */
bool gpu_demand_resolve(const struct cluster *cluster, struct demand *demand,
                        const struct demand *before, struct error *err);
/* Puts an unknown resource in terms of GPUs, if it is one of theirs. */
void gpu_demand_reword(const struct cluster *cluster, const char *resource, struct error *err);

/* The host's CPUs, NUMA nodes and GPUs, as hwloc sees them. hwloc's own HWLOC_SYNTHETIC and
 * HWLOC_XMLFILE stand another machine in its place, and HWLOC_FSROOT is heeded for GPUs too. */
#pragma once

#include "agent/site.h"

/* Puts site->cores in the order of the slots, and fills memory_nodes and facts.topology. If
 * facts.cpus is UNSET, a machine that stands in gives it. Whatever fails leaves the node flat. */
void topology_survey(struct site *site);

/* Fills the empty `nodes` with the NUMA nodes of those cores, if they are known. */
void topology_memory_nodes(const struct site *site, const struct ints *cores, struct ints *nodes);

/* Flag m: what a node is told of a job's custom resources. */
#pragma once

#include "model/job.h"

/* A deep copy without the resources that lack the flag, or any text of Berth's that repeats them.
 * Its `values` name those, and the stored ones that the node may fetch. */
struct job job_for_node(const struct resource_defs *defs, const struct job *job);

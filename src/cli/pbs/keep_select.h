/* pbs_release_nodes -k select=...: which of a running job's other nodes hold the chunks to keep. */
#pragma once

#include "model/job.h"

/* Adds to `spare` the nodes, other than the first, that the chunks do not need. */
bool keep_select(const struct demand *select, const struct job *job, struct strings *spare,
                 struct error *err);

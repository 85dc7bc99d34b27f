/* The meter. A run remembers how many of its seconds have been charged, and is stored in the same
 * batch as the usage that they became, so no crash can charge one twice or lose one. */
#pragma once

#include "core/state.h"

/* Brings the job's run up to date. The job must be saved in this batch. */
void usage_charge(struct core *core, struct live_job *job);
void usage_save(struct core *core);
/* All up to `serial` is on disk. */
void usage_stored(struct core *core, int64_t serial);

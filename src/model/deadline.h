/* A job's deadline. It is dropped once it could no longer end by then, and never runs past it. */
#pragma once

#include "model/job.h"

/* When a waiting job is dropped; INT64_MAX for any other, or if it has no deadline. */
int64_t deadline_expiry(const struct job *job);
/* Whether a finished job was dropped so. */
bool deadline_was_missed(const struct job *job);
/* Its walltime if it starts now. 0 is no limit. */
int64_t deadline_walltime(const struct job *job, int64_t now);

#define DEADLINE_NOTE "it could no longer end by its deadline"

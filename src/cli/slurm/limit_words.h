/* Slurm's names for the limit that stops a job: AssocGrpCpuLimit, QOSMaxJobsPerUserLimit. */
#pragma once

#include "base/buf.h"

/* `limit` is as in a job's `reason_limit`, and may be NULL. */
void limit_word_format(const char *limit, struct buf *out);

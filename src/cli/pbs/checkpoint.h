/* The value of qsub -c, in PBS's letters or Torque's words. */
#pragma once

#include "model/job.h"

/* Fails with ERR_USAGE. */
bool checkpoint_parse(const char *text, struct job *job, struct error *err);
/* n, u, s, c=MINUTES or w=MINUTES. */
void checkpoint_format(const struct job *job, struct buf *out);
/* For qselect: the less often a job is checkpointed, the higher. */
int64_t checkpoint_rank(const struct job *job);

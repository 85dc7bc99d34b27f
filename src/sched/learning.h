/* What the scheduler learns from jobs that have ended, for the responsive policy. It has a fixed
 * size and is not stored: a few jobs after a restart teach it again. */
#pragma once

#include "model/job.h"

/* Makes *learning if it is NULL. Free it with free(). */
struct learning;
void learning_add(struct learning **learning, const struct job *finished);

/* Each of these takes NULL, and gives 0 if it knows nothing. */

/* How long such a job of this user typically runs. */
int64_t learning_predict(const struct learning *learning, const struct job *job);
int64_t learning_longest_wait(const struct learning *learning);

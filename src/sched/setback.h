/* A search for victims that was dear and found none is not repeated at every pass, but once its
 * memo has run out. */
#pragma once

#include "sched/planning.h"

/* Whether the job's search is to be put off. It is then owed one. */
bool setback_puts_off(struct cluster *cluster, const struct live_job *job, int64_t now);
/* After a search that failed. True if it is the job's first setback. */
bool setback_note(struct cluster *cluster, const struct live_job *job, struct memo memo);

/* When the first that is owed will be due; INT64_MAX if none is. */
int64_t setbacks_next_due(const struct cluster *cluster, int64_t now);
/* Before a pass: forgets the old ones that are not owed, and the debts that it is about to pay. */
void setbacks_review(struct cluster *cluster, int64_t now);

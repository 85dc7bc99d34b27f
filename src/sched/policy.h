/* The order of waiting jobs, and how long the scheduler expects a job to run.
 *
 * The responsive policy uses a prediction for two things: to put short jobs first, and to let one
 * start in a gap that its walltime would not fit. The calendar still goes by walltimes, so a wrong
 * prediction can delay a reserved start, but only while policy_may_risk() allows. */
#pragma once

#include "sched/cluster.h"

/* A ready job's rank. Sets *until to the time when it must be worked out again. */
struct rank policy_rank(const struct cluster *cluster, const struct live_job *live, int64_t now,
                        int64_t *until);
/* Whether a job may go before an earlier one by being larger or longer. */
bool policy_may_favour_larger(const struct cluster *cluster);

/* The length that a waiting job is planned with. */
int64_t policy_duration(const struct cluster *cluster, const struct job *job);
/* A shorter length that it will probably keep to; else 0. */
int64_t policy_likely_duration(const struct cluster *cluster, const struct job *job);
/* Whether a job may start on that, though it would delay `blocked` if it ran longer. */
bool policy_may_risk(const struct cluster *cluster, const struct live_job *job,
                     const struct live_job *blocked, int64_t now);
/* When a job that has started is expected to end; FOREVER if nothing says. Sets *until to the time
 * when that must be worked out again. */
int64_t policy_end(const struct cluster *cluster, const struct job *job, int64_t now,
                   int64_t *until);

/* What the responsive policy expects of a new job, from the runs that it has learnt; else 0. */
int64_t policy_predict(const struct cluster *cluster, const struct job *job);
void policy_learn(struct cluster *cluster, const struct job *finished);
void policy_forget(struct cluster *cluster);

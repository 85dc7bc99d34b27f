/* Who may preempt whom, and by which methods.
 *
 * A job's standing has three parts: its level in `preempt_prio`, its queue's tier, and its QoS. It
 * may preempt a job that is below it in one of these and above it in none. So equals never preempt
 * each other, and no chain of preemptions leads in a circle.
 *
 * A worth is those parts and the QoS's priority as one number; victims of low worth go first. Its
 * upper half is the urgency, which is higher in a job than in any that it may preempt. */
#pragma once

#include "sched/shape.h"

struct standing {
    int64_t worth;
    const struct grade *grade;
};

/* Fills the cluster's `levels` and `timeouts`. */
void standing_read_settings(struct cluster *cluster);

/* `traits` are those of soft limits. */
struct standing standing_of(const struct cluster *cluster, const struct live_queue *queue,
                            const struct grade *grade, unsigned traits);
bool standing_preempts(struct standing urgent, struct standing victim);
int64_t worth_urgency(int64_t worth);
/* The highest that it has in any of its queues. */
int64_t standing_urgency(const struct cluster *cluster, const struct live_job *job);

/* For a job that has started. Lowers *until to the time when it must be worked out again. */
struct exposure standing_expose(const struct cluster *cluster, const struct live_job *job,
                                int64_t now, int64_t *until);
/* The notice that it gets of that method, in seconds. */
int64_t standing_notice(const struct cluster *cluster, const struct live_job *job,
                        enum method method);

/* Counts a started job in the cluster's strata; with a sign of -1, out. */
void strata_count(struct cluster *cluster, const struct exposure *exposure, int64_t sign);
/* False if no started job could be a victim of a job so urgent, or of any behind it in line. */
bool strata_lie_below(const struct cluster *cluster, int64_t urgency);
/* The most CPUs that its victims could have. */
int64_t strata_cpus_below(const struct cluster *cluster, int64_t urgency);
/* Whether soft limits bear on anyone's standing now. */
bool standing_heeds_soft_limits(const struct cluster *cluster);

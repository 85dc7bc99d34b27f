/* The account tree and the QoS, as the scheduler sees them. */
#pragma once

#include "sched/cluster.h"

/* What a QoS means for preemption. */
struct grade {
    int64_t priority;
    int64_t height; /* the longest chain of Preempt lists beneath it; they have no cycle */
    /* For its jobs as victims. With NULL or UNSET, their queue decides. */
    const char *preempt_order;
    int64_t preempt_grace;
    int64_t preempt_exempt_time;
};

/* Never NULL, and good until the jobs are all filed anew. */
const struct grade *accounts_grade(const struct cluster *cluster, const struct job *job);
/* Whether the first's Preempt list names the second. */
bool grade_preempts(const struct grade *urgent, const struct grade *victim);

/* How many steps lead up from the urgent job's association to one that the victim is beneath. */
int64_t accounts_distance(const struct cluster *cluster, const struct live_job *urgent,
                          const struct live_job *victim);

/* Limits on what jobs may use together: those of accounts, QoS, users, groups and projects. Each is
 * one counter, and a job's budget is the list of those that its start would count against.
 *
 * A run counts until its last node has cleaned up, and a claim counts as the run that it will be.
 * What a suspended run has released is `kept`: only work that ends before it returns may use it. */
#pragma once

#include "sched/cluster.h"

struct limit {
    struct level level;
    unsigned soft;      /* 0, or the trait of those over it: it then stops no job */
    bool is_of_account; /* so victims that are nearer in the tree go first */
    struct tree parked; /* see sched/line.h; call line_unpark() when it may have more room */
};

struct budget {
    VEC_FIELDS(struct limit *);
};

/* What a start would take. */
struct ask {
    const struct amounts *totals;
    int64_t duration;
    int64_t end; /* 0 to pass over what is kept */
    /* It has the prices. limit_need() and limit_describe() need it; budget_blocker() does not. */
    const struct budget *budget;
};

/* NULL if no limit applies. Jobs with the same limits get the same pointer, which is good until
 * the jobs are all filed anew. */
const struct budget *budget_for(const struct cluster *cluster, const struct job *job,
                                const struct live_queue *queue);

/* Counts a job whose `queue`, `budget` and `returns` are set, by its state. */
void budget_charge(struct cluster *cluster, struct live_job *job);
/* Takes back exactly that, though the job may have changed since. Can be repeated. */
void budget_refund(struct cluster *cluster, struct live_job *job);

int64_t limit_need(const struct limit *limit, const struct ask *ask);
/* What a started job counts for, kept or used; 0 if the limit is not in its budget. */
int64_t limit_held(const struct limit *limit, const struct live_job *job);
/* Whether a suspension that releases these, besides CPUs, relieves it. */
bool limit_is_released(const struct cluster *cluster, const struct limit *limit,
                       const struct strings *released);

/* The first hard limit with too little level_room(); else NULL. `budget` may be NULL. */
struct limit *budget_blocker(const struct budget *budget, const struct ask *ask);
/* The same for taking back what a suspended job has released. */
struct limit *budget_resume_blocker(const struct live_job *job);

/* Says whose it is, how high, and how much is in use. Returns its one word, for `reason_limit`. */
char *limit_describe(const struct cluster *cluster, const struct limit *limit,
                     const struct ask *ask, struct buf *text);

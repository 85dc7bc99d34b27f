/* Limits on what jobs may use together: those of accounts, QoS, users, groups and projects. Each is
 * one counter, and a job's budget is the list of those that its start would count against.
 *
 * A run counts until its last node has cleaned up, and a claim counts as the run that it will be.
 * What a suspended run has released is `kept`: only work that ends before it returns may use it. */
#pragma once

#include "sched/cluster.h"

/* What a job's amount is multiplied by. */
enum timing {
    TIMING_NONE,
    TIMING_LEFT,  /* the seconds that it has left to run */
    TIMING_SPENT, /* the same, and all past usage counts too */
};

struct limit {
    struct level level;
    unsigned soft;      /* 0, or the trait of those over it: it then stops no job */
    bool is_of_account; /* so victims that are nearer in the tree go first */
    struct tree parked; /* see sched/line.h; call line_unpark() when it may have more room */

    int64_t resource; /* see sched/account_tree.h */
    enum resource_type type;
    enum counting counting;
    enum timing timing;
    bool per_job;                    /* nothing is ever charged to it */
    const struct spending *spending; /* with TIMING_SPENT, */
    int64_t spent;                   /* and how much of `level.used` that is */

    const char *kind; /* "account", "qos", "queue" or "server" */
    const char *owner;
    const char *attribute;
    const char *each; /* if the setting is for each user, say: "user", */
    const char *who;  /* and which this is */
    const void *source;
    struct tree_link by_source;
};

struct limits {
    VEC_FIELDS(struct limit *);
};

struct budget {
    VEC_FIELDS(struct limit *);
    struct limits intake; /* those on how much may be submitted */
    const struct prices *prices;
    double usage_factor;
    bool is_timed;            /* one of its limits is */
    struct live_job *started; /* a list of the runs and claims that are charged to it */
    struct tree_link by_limits;
};

/* All the limits and budgets of one generation of the settings. Each is made when a job needs it.
 */
struct budgets;

/* Begins a generation. File all jobs anew, and then free the old one that this returns. */
struct budgets *budgets_renew(struct cluster *cluster);
void budgets_free(struct budgets *budgets);
/* After usage has been charged or has decayed. True if a waiting job may now have room. */
bool budgets_remeasure(struct cluster *cluster);
bool limit_remeasure(struct cluster *cluster, struct limit *limit);

const struct prices *budget_prices(const struct cluster *cluster, const struct live_queue *queue);
/* Empties `totals`, and adds what the job's run or claim was given, or else what it asks for. */
void budget_totals(const struct cluster *cluster, const struct job *job, struct amounts *totals);
double budget_billing(const struct prices *prices, const struct amounts *totals);
/* What an amount is divided by before it is multiplied by time; see model/usage.h. */
int64_t budget_unit(enum resource_type type);

/* What a start would take. */
struct ask {
    const struct amounts *totals;
    int64_t duration;
    int64_t end; /* 0 to pass over what is kept */
    /* It has the prices. limit_need() and limit_describe() need it; budget_blocker() does not. */
    const struct budget *budget;
    const struct spans *tasks; /* of an array, where each counts; else NULL */
};

/* NULL if no limit applies. Jobs with the same limits get the same pointer, which is good until
 * the jobs are all filed anew. */
const struct budget *budget_for(const struct cluster *cluster, const struct job *job,
                                const struct live_queue *queue);

/* Sets its `member`, and its `budget` in its `queue`. */
void budget_assign(const struct cluster *cluster, struct live_job *job);

/* Its budget there, and if it has one, what its start would take. Free `totals` afterwards. */
struct ask budget_ask(const struct cluster *cluster, const struct job *job,
                      const struct live_queue *queue, struct amounts *totals);

/* Counts a job whose `queue`, `budget` and `returns` are set, by its state. A new run also
 * gets its `billing`. */
void budget_charge(struct cluster *cluster, struct live_job *job);
/* Takes back exactly that, though the job may have changed since. Can be repeated. */
void budget_refund(struct cluster *cluster, struct live_job *job);

int64_t limit_need(const struct limit *limit, const struct ask *ask);
/* What a job counts for, kept or used; 0 if the limit is not in its budget. */
int64_t limit_held(const struct limit *limit, const struct live_job *job);
/* Adds the runs and claims that count against it. */
void limit_holders(const struct cluster *cluster, const struct limit *limit,
                   struct live_jobs *holders);
/* Whether a suspension that releases these, besides CPUs, relieves it. */
bool limit_is_released(const struct cluster *cluster, const struct limit *limit,
                       const struct strings *released);

/* The first hard limit with too little level_room(); else NULL. `budget` may be NULL. */
struct limit *budget_blocker(const struct budget *budget, const struct ask *ask);
/* Whether it is hard, and the start would take more than its level_room(). */
bool limit_blocks(const struct limit *limit, const struct ask *ask);
/* As budget_blocker(), for taking back what a suspended job has released. */
struct limit *budget_resume_blocker(const struct live_job *job);

/* Says whose it is, how high, and how much is in use. Returns its one word, for `reason_limit`. */
char *limit_describe(const struct cluster *cluster, const struct limit *limit,
                     const struct ask *ask, struct buf *text);
/* Fills all but the holders. */
void limit_bind(const struct cluster *cluster, const struct limit *limit, const struct ask *ask,
                struct binding *binding);
char *limit_format(const struct limit *limit, int64_t amount);

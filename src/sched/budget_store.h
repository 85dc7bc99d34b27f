/* Where one generation's limits and budgets are kept, so that each is made once. */
#pragma once

#include "sched/account_tree.h"
#include "sched/budget.h"

/* All that decides a job's budget, besides its association. */
struct choice {
    const struct live_qos *qos;
    const char *queue;
    const char *group;
    const char *project;
    const struct budget *budget;
    struct choice *next;
};

struct tariff {
    const char *queue;
    struct prices *prices;
};

struct budgets {
    struct tree by_limits;
    struct counters quotas;
    struct limits spending; /* those with TIMING_SPENT */
    struct {
        VEC_FIELDS(struct tariff);
    } tariffs;
    struct {
        VEC_FIELDS(void *);
    } blocks;
    size_t spare; /* bytes at the start of the last block */

    /* Reused, so that filing a job allocates nothing here. */
    struct amounts totals;
    struct budget draft;
};

struct budgets *budgets_of(struct accounts *accounts);
/* A copy that lasts as long as the generation. */
void *budgets_keep(struct budgets *budgets, const void *bytes, size_t size);
const char *budgets_keep_text(struct budgets *budgets, const char *text);
/* Empties them if they are of an earlier generation. */
struct counters *counters_now(const struct accounts *accounts, struct counters *counters);

/* Adds to the draft the limit that has this `source` and `who`, made from `like` if it is new. */
void budgets_draft(struct cluster *cluster, struct counters *counters, const struct limit *like);
/* The one budget that is equal to the draft, which it empties; NULL if that has no limits. */
const struct budget *budgets_finish(struct budgets *budgets);

/* The meter. A run remembers how many of its seconds have been charged, and is stored in the same
 * batch as the usage that they became, so no crash can charge one twice or lose one. */
#pragma once

#include "core/state.h"
#include "sched/account_tree.h"

/* Running jobs are charged this often, in seconds, and whenever someone asks about usage. */
enum { METER_PERIOD = 300 };

void usage_open(struct core *core);
void usage_close(struct core *core);

/* Brings the job's run up to date. The job must be saved in this batch. */
void usage_charge(struct core *core, struct live_job *job);
void usage_save(struct core *core);
/* All up to `serial` is on disk. */
void usage_stored(struct core *core, int64_t serial);

/* Charges every running job, unless that was begun less than `seconds` ago. A server does that many
 * slices of it at once, and the rest over the next seconds, which spreads the writes too. */
void usage_sweep(struct core *core, int64_t seconds, int64_t slices);
int64_t usage_next_wake(const struct core *core);
/* Merges the stored rows with those that are newer in memory. */
void usage_list(const struct core *core, const struct account_query *query,
                const struct usage_rows *stored, struct account_page *page);

/* Balances: the decayed usage of associations and QoS. These are in usage_balance.c. */

/* Brings decay up to date, and takes note of a new half-life. */
void balances_advance(struct core *core);
void balance_load(struct core *core, const struct balance *balance);
/* Has it saved. */
void balance_changed(struct core *core, const struct entry *owner, struct spending *spending);
void balances_save(struct core *core);
void balance_show(const struct core *core, const struct spending *spending,
                  struct figure_list *seconds);

struct open_rows {
    VEC_FIELDS(struct open_row *);
};

struct unsaved_balance {
    const struct entry *owner;
    struct spending *spending;
};

struct meter {
    struct tree rows; /* by period and labels, until the period is over and they are on disk */
    struct open_rows unsaved;
    struct open_rows unstored;
    struct {
        VEC_FIELDS(struct unsaved_balance);
    } balances;
    struct amounts totals; /* these three are reused */
    struct figure_list figures;
    struct spending charge;
    int64_t swept;
    int64_t swept_to;  /* the last job's id, while a sweep is under way, */
    int64_t paused_at; /* and when that was reached */
};

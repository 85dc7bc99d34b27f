/* Accounts, users and QoS in the core: loading them, changing them, and holding jobs to them. */
#pragma once

#include "core/call.h"

void accounts_open(struct core *core);
/* A QoS, account, user or balance. Takes over what it owns. */
void accounts_load(struct core *core, enum record_kind kind, void *object);
/* After the last record, and before any job is filed. */
void accounts_start(struct core *core);
/* After the jobs are gone. */
void accounts_close(struct core *core);
/* Before a pass: charges running jobs and ranks waiting ones anew, each when it is due. */
void accounts_turn(struct core *core);
/* The ranking is not finished. */
bool accounts_are_busy(const struct core *core);
/* Charges running jobs now, unless there are so many that it was worth waiting. */
void accounts_catch_up(struct core *core);

/* Whether a queue's QoS and weights are sound; and whether a resource may stop being counted as it
 * is, which nothing here may then name. */
bool accounts_check_queue(const struct core *core, const struct queue *queue, struct error *err);
bool accounts_check_resource(const struct core *core, const char *name, struct error *err);

/* These three are for a job that is being admitted. Checks its account and QoS, and fills in those
 * that it lacks. */
bool accounts_enrol(const struct cluster *cluster, struct job *job, enum role role,
                    struct error *err);
/* The walltime that it gets if it asks for none; 0 if nothing says. */
int64_t accounts_walltime(const struct cluster *cluster, const struct queue *queue,
                          const struct job *job);
/* Refuses it if it would pass a limit on what is submitted, or with deny_on_limit, if it alone is
 * over any. `before` is the job that it will replace; else NULL. */
bool accounts_admit(const struct cluster *cluster, const struct job *job,
                    const struct live_job *before, struct error *err);

bool on_configure_accounts(struct call *call, struct error *err);
bool on_list_accounts(struct call *call, struct error *err);

/* Adds the limits that keep a waiting job, and drops what the caller may not see. */
void accounts_explain(const struct call *call, const struct live_job *job, struct why *why);
struct factors accounts_factors(const struct core *core, const struct live_job *job);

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

bool on_configure_accounts(struct call *call, struct error *err);
bool on_list_accounts(struct call *call, struct error *err);

/* Adds the limits that keep a waiting job, and drops what the caller may not see. */
void accounts_explain(const struct call *call, const struct live_job *job, struct why *why);
struct factors accounts_factors(const struct core *core, const struct live_job *job);

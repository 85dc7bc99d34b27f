/* What the name services last said of a few owners, in memory that the agent shares with all its
 * descendants, so that the tasks of an array do not each ask again. An answer is kept for a second,
 * and not past a change to /etc/passwd or /etc/group. Refusals are never kept. */
#pragma once

#include "agent/account.h"

/* For the agent. Without it nothing is remembered. */
void account_memo_open(void);
/* For a process that is about to give up root, which must not be able to write it. */
void account_memo_close(void);

/* Fills the empty `account`, or else gives the stamp for account_memo_keep(). */
bool account_memo_recall(const struct identity *owner, struct account *account, int64_t *stamp);
void account_memo_keep(const struct identity *owner, const struct account *account, int64_t stamp);

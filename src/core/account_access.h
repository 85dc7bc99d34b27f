/* A queue's acl_accounts and acl_qos. Each is NAME, -NAME or *, and the first entry that matches
 * decides; an empty list allows all. An account's entry also matches those beneath it. */
#pragma once

#include "sched/cluster.h"

/* For each queue that the job may run in. `before`, unless NULL, is the job that it will replace,
 * which may stay where it is. */
bool account_access_allows(const struct cluster *cluster, const struct job *job,
                           const struct live_job *before, struct error *err);

/* A promise is a blocked job's bookings, kept from one pass to the next because they were dear to
 * make. Between passes it is shelved, and stands in nobody's way. Once the cluster has changed it
 * serves for a few seconds more, so it may lag behind an early end, or the start of a job ahead. */
#pragma once

#include "sched/plan.h"
#include "sched/planning.h"

struct promise {
    struct sheaf sheaf;
    int64_t job;
    int64_t cpus; /* these two tell if the job has been altered */
    int64_t duration;
    struct estimate estimate; /* with no parts if no start was found */
    struct memo memo;
    bool is_stale;
    bool is_heeded; /* by the last pass, so the next is to renew it */
};

/* Keeps the bookings from that index on, which are the plan's. */
struct promise *promise_make(struct cluster *cluster, const struct live_job *job,
                             const struct plan *plan, size_t first_booking, struct memo memo);
/* NULL if it has none. */
struct promise *promise_find(const struct cluster *cluster, const struct live_job *job);
/* It may be NULL. */
void promise_drop(struct cluster *cluster, struct promise *promise);
bool promise_is_due(const struct promise *promise, int64_t now);

/* Before a pass. */
void promises_review(struct cluster *cluster, bool has_changed, int64_t now);
/* When the first that is heeded will be due; INT64_MAX if none will. */
int64_t promises_next_due(const struct cluster *cluster, int64_t now);
/* Has the index of nodes go by just those that are not shelved. Drops the others if they are due.
 */
void promises_index(struct cluster *cluster, int64_t now);
void promises_drop_all(struct cluster *cluster);

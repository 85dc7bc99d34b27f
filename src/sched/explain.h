/* Why a job is waiting, in short. The answer comes from the tests that decide whether it starts,
 * run when someone asks, so it costs the scheduler nothing and is never stale. */
#pragma once

#include "sched/cluster.h"

/* What keeps a PENDING job out of the ready line, or REASON_NONE. `text` may be NULL. */
enum reason explain_not_ready(const struct cluster *cluster, const struct live_job *job,
                              int64_t now, struct buf *text);
enum reason explain(const struct cluster *cluster, const struct live_job *job, int64_t now,
                    struct buf *text);
/* If a limit stops a ready job, its one word, and in `text` its description; else NULL. */
char *explain_limit(const struct cluster *cluster, const struct live_job *job, int64_t now,
                    struct buf *text);
/* The same for a job's room alone, whatever else keeps it. */
enum reason explain_room(const struct cluster *cluster, const struct live_job *job,
                         struct buf *text);

/* ERR_UNFIT if the demand is too large for the nodes, so that more of them would not help. */
bool explain_fits_nodes(const struct cluster *cluster, const struct shape *shape,
                        struct error *err);

/* A server bounds the work that listings spend on reasons. Past that, a job keeps its last one, or
 * is said to wait its turn. This makes sure that the next is worked out, for a query of one job. */
void explain_allow(const struct cluster *cluster);

/* What only maintenance does: it takes whole hosts whatever their state, and may clear them. */
#pragma once

#include "core/reservations.h"

/* Refuses an unknown or repeated host, and gives the draft its parts. */
bool maintenance_check_hosts(const struct cluster *cluster, struct reservation *draft,
                             struct error *err);
/* Makes its parts and its demand those of its hosts as they are now. True if that changed them. */
bool maintenance_measure(const struct cluster *cluster, struct reservation *maintenance);

/* These fill an empty `impact`: the first its jobs, and the second its figures. */
void maintenance_list_jobs(const struct core *core, const struct reservation *maintenance,
                           struct impact *impact);
void maintenance_assess(const struct core *core, const struct reservation *maintenance,
                        struct impact *impact);
/* The ids of the ordinary reservations that it overlaps. Free them afterwards. */
struct ints maintenance_overlaps(const struct cluster *cluster,
                                 const struct reservation *maintenance);

/* Deals with the jobs that would run into it, as its `running` says. */
void maintenance_clear(struct core *core, const struct reservation *maintenance);
/* Before it ends or changes: lets the jobs stay that it has yet to be rid of. */
void maintenance_relent(struct core *core, const struct reservation *maintenance);

/* The first step and the last of making or altering any reservation. The first reports what
 * maintenance would hit, and may refuse it. The last takes over what the draft owns; `live` is NULL
 * for a new one. */
bool reservation_weigh(struct call *call, const struct reservation *draft, struct error *err);
void reservation_commit(struct call *call, struct live_reservation *live, struct reservation *draft,
                        bool is_news);

/* Choosing victims for a job that cannot start without them.
 *
 * The search admits victims of ever higher worth until they are enough, and then tries methods
 * that lose no work before those that do. For each such attempt, sched/tender.h ranks the nodes,
 * the best of them make a sched/scene.h, and sched/sparing.h spares whom it can. A scene grows to
 * the whole cluster before an attempt is given up. */
#pragma once

#include "sched/shape.h"

/* Goes by the calendar as it is booked, and changes nothing. Fills the empty `claim` if there is a
 * way. The job is ready, or stands for one that is. */
bool victims_choose(struct cluster *cluster, const struct live_job *job, struct shape *shape,
                    int64_t now, struct claim *claim);

/* The core-seconds of work that the run would lose by that method. */
int64_t victims_loss(const struct job *job, enum method method, int64_t now);

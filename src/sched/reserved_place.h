/* Finding nodes for a reservation, by the same placement as for a job. Each function takes a
 * reservation or a draft of one, and changes only its parts. */
#pragma once

#include "sched/reserved.h"

/* Gives it new parts for its whole demand, on the nodes that it holds if those will do. Otherwise
 * it stays as it was, and the error is ERR_NO_ROOM with the cause. */
bool reserved_place(const struct cluster *cluster, struct reservation *reservation,
                    struct error *err);

/* Whether what it keeps of the server's pool, or a part on its node, is free at its times. */
bool reserved_pool_fits(const struct cluster *cluster, const struct reservation *reservation,
                        struct error *err);
bool reserved_part_fits(const struct cluster *cluster, const struct reservation *reservation,
                        const struct reserved_part *part, bool past_maintenance);

/* Replaces as many lost parts as it can, and leaves the others alone. Adds the nodes that it may
 * have tested to *work. True if it changed any. */
bool reserved_mend(const struct cluster *cluster, struct reservation *reservation, int64_t *work);

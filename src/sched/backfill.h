/* The rest of a pass, once all its bookings are taken and only a job that can start matters. It
 * merges the forms' shapes by rank, and drops a form as soon as none of its lengths can fit.
 *
 * After room has grown every form is tried, and after mere arrivals only theirs. If the pass pauses
 * it goes on where it was; room that comes meanwhile has a round of its own afterwards. */
#pragma once

#include "sched/vacancy.h"

struct head_count {
    struct wish wish;
    struct supply supply;
};

/* Start with all zeros for each section of a pass, and free `counts` afterwards. */
struct backfill {
    bool has_begun;
    int64_t began; /* the work done by then */
    struct {
        VEC_FIELDS(struct head_count);
    } counts; /* as of the version: */
    uint64_t counted;
};

/* The next job that the nodes have room for, after that rank and in its section. NULL if there is
 * none, or if the pass must pause. */
struct live_job *backfill_next(struct cluster *cluster, struct backfill *backfill,
                               const struct rank *after, int64_t now);

/* The jobs at the head of the line that must wait, and their bookings. They are hidden from the
 * line, so that those behind them come up, and are booked only when that is asked for. */
#pragma once

#include "sched/plan.h"

/* Bookings that wait for a job with no walltime, one a shape, that are made beyond the depth. */
enum { MOST_ENDLESS = 8 };

struct blocked {
    VEC_FIELDS(struct live_job *);
    bool is_of_pass; /* and not of a question, so it renews promises, and may pause */
    int64_t began;   /* the work done before a question */
    size_t booked;
    int64_t last_start;
    bool has_no_walltime;
    size_t endless; /* how many wait for a job that has no walltime */
};

/* These two return the next job to try. The first only hides the job. */
struct live_job *blocked_set_aside(struct cluster *cluster, struct blocked *blocked,
                                   struct live_job *job);
struct live_job *blocked_add(struct cluster *cluster, struct blocked *blocked, struct live_job *job,
                             int64_t now);
/* Books those that are not yet. False if the pass must pause first. */
bool blocked_book(struct cluster *cluster, struct blocked *blocked, int64_t now);
/* Leaves their bookings. */
void blocked_bring_back(struct cluster *cluster, struct blocked *blocked);

/* Whether a ready job that does not fit is given a booking. */
bool blocked_may_be_booked(const struct cluster *cluster, const struct live_job *job, int64_t now);
/* Books the first `depth` of those that are before `rank`. The caller drops the bookings. Once that
 * has taken a slice, it leaves out those that have no promise. */
void blocked_book_ahead(struct cluster *cluster, const struct rank *rank, size_t depth,
                        int64_t now);

/* A cohort is some waiting jobs that are alike in all that counts, limits and the line go by. Most
 * of them can be dormant: packed, and unknown to the scheduler. See core/dormant.h.
 *
 * In a mixed one they may differ in scale (model/scale.h). A member is covered by one that is
 * before it and within its scale: while that one cannot start or be booked, neither can it. */
#pragma once

#include "model/pack.h"
#include "sched/cluster.h"

/* What every job in memory has, awake or dormant. */
struct job_entry {
    struct tree_link in_cohort;
    struct stamp stamp;        /* only the id, unless it is in a cohort */
    struct scale scale;        /* likewise */
    struct live_job *awake;    /* NULL while it is dormant */
    struct cohort *cohort;     /* may be NULL while it is awake, */
    struct packed_job *packed; /* and then so is this */

    struct ints *dependents; /* jobs that may depend on it; NULL if there are none */
    int64_t uid;
    uint64_t name_hash; /* see core/job_index.h */
    struct job_entry *earlier;
    struct job_entry *later;
};

/* What a cohort's jobs have in common besides their attributes. */
struct waiting {
    enum dependency_status dependencies;
    bool has_begin;
    bool is_early; /* their start time has not been seen to come */
};

struct cohort {
    struct cohort *next; /* in its bucket */
    uint64_t hash;
    struct waiting waiting;
    struct scale scale;      /* of the first to join */
    bool is_mixed;           /* it takes others too, */
    bool is_varied;          /* and has done so */
    struct stamp latest;     /* of the last to join, if they are eligible */
    struct live_job *leader; /* the first of the members */
    struct tree members;
    struct tree_link *last; /* of those; NULL once it has left */
    struct scales least;    /* of their scales; some may be missing once a member has left */
    struct model_job model;
};

struct job_entry *cohort_first(const struct cohort *cohort);
/* NULL if it is the last, or in no cohort. */
struct job_entry *cohort_behind(const struct job_entry *entry);

/* Whether the job may be in a mixed one: nothing but its need of room goes by its scale. */
bool cohort_may_mix(const struct cluster *cluster, const struct live_job *job);
/* Whether a member may be dormant. */
bool cohort_covers(const struct job_entry *entry);

/* Wakes the members that only this job may be covering, and the one next behind it, which it
 * returns; NULL if there is none. */
struct live_job *cohort_rouse(struct cluster *cluster, const struct live_job *job);

/* Charges a leader's limits for its followers; with -1, takes that back. */
void cohort_charge(const struct live_job *leader, int64_t sign);

/* The rank of a member with that stamp, given a ready one that is before it. */
struct rank cohort_rank(const struct cluster *cluster, const struct live_job *member,
                        const struct stamp *stamp, int64_t now);
/* How many of the dormant jobs between a ready one and the next that is awake go before `rank`. */
int64_t cohort_count_ahead(const struct cluster *cluster, const struct live_job *job,
                           const struct rank *rank, int64_t now);

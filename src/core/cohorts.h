/* Which cohort a job belongs in, and its coming and going. Only core/dormant.c uses this. */
#pragma once

#include "sched/cohort.h"

struct cohorts {
    struct cohort **buckets; /* NULL until there is one */
    struct pieces pieces;    /* of the job at hand, */
    struct dependencies depend;
    struct waiting waiting;
    uint64_t hash; /* which leaves out its scale */
};

void cohorts_free(struct cohorts *cohorts);

/* Makes the stored record the job at hand, which must last while it is that. False if such a job
 * can be in no cohort. */
bool cohorts_take_up(struct cohorts *cohorts, const void *record, size_t size, int64_t now);
/* One that has a place for it; NULL if there is none. With `may_make`, that means that its kind has
 * too many already. */
struct cohort *cohorts_find(struct cohorts *cohorts, bool is_mixed, bool may_make);
/* Packs the job at hand into its entry. The caller sees to the leader. */
void cohorts_join(struct cohorts *cohorts, struct cohort *cohort, struct job_entry *entry);
/* It takes no more members. Can be repeated. */
void cohorts_close(struct cohorts *cohorts, const struct cohort *cohort);
/* The cohort goes with its last member. */
void cohorts_part(struct cohorts *cohorts, struct job_entry *entry);

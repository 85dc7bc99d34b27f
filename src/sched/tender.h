/* A quick look at the whole cluster, to find where victims are worth a closer one. It reads only
 * lodgers, errs towards hope, and prices each node roughly by the work that a chunk there costs. */
#pragma once

#include "sched/hunt.h"

struct offer {
    struct live_node *node;
    size_t lodger; /* for a holder */
    int64_t worth;
    int64_t distance;
    double price; /* 0: the node needs no victim */
    int64_t order;
};

struct offers {
    VEC_FIELDS(struct offer);
};

/* On the last lodger that was judged. It holds for the next too, if that is of the same kind. */
struct appraisal {
    struct exposure kind; /* with no grade if no other is of it */
    bool is_victim;
    enum strength top;
    double cost; /* for each CPU */
    bool ages;   /* an older run costs more */
};

struct tender {
    struct appraisal last;
    bool may_bundle; /* a bundle sums only CPUs and memory */
    struct offers nodes;
    struct offers holders; /* of what the hunt's gaps lack */
    unsigned strengths;    /* a bit for each that some victim has a method of */
    int64_t next_worth;    /* the least above the cutoff that the job may preempt; else 0 */
};

/* Fills the empty `tender`. False if those within the hunt's bounds are surely not enough. */
bool tender_gather(const struct hunt *hunt, struct tender *tender);
/* Puts that stretch in order, the best first, given that those before it are. */
void offers_sort(struct offers *offers, size_t from, size_t to);
void tender_free(struct tender *tender);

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

struct tender {
    struct offers nodes;   /* the cheapest first */
    struct offers holders; /* of what the hunt's gaps lack; the best first */
    unsigned strengths;    /* a bit for each that some victim has a method of */
    int64_t next_worth;    /* the least above the cutoff that the job may preempt; else 0 */
};

/* Fills the empty `tender`. False if those within the hunt's bounds are surely not enough. */
bool tender_gather(const struct hunt *hunt, struct tender *tender);
void tender_sort(struct tender *tender);
void tender_free(struct tender *tender);

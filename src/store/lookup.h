/* What an event needs from the store: records that have left the core's memory. */
#pragma once

#include "core/core.h"

/* What it points to is lent until it has been answered. */
struct lookup {
    struct ints ids;                   /* of finished jobs, in order */
    bool with_arrays;                  /* and those that they are tasks of */
    const struct job_filter *filter;   /* for a page of history, found with bounded work */
    const struct account_query *usage; /* for a page of its rows */
    size_t most_steps;                 /* finished ones, of the jobs in `ids`, */
    struct step_filter steps;          /* from this place on */

    struct history history;
    struct error error;
};

void lookup_free(struct lookup *lookup);

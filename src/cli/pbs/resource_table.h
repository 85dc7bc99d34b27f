/* The resources to which -l gives a meaning, for the files behind resource_list.h. */
#pragma once

#include "cli/pbs/resource_list.h"

enum resource_use {
    USE_DEMAND,
    USE_ATTRIBUTE, /* the job's attribute of the same name */
    USE_WALLTIME,  /* the walltime, which may shrink */
    USE_LIMIT,     /* a limit on each process */
    USE_CPU_TIME,  /* a limit on them all together */
    USE_RESERVATION,
    USE_NONE,
    USE_REFUSED,
};

struct job_resource {
    struct attr form;
    enum resource_use use;
    const char *text; /* what it means, or why it has no effect or is refused */
    int limit;
    bool is_spare; /* a site may take the name for a resource of its own */
};

/* NULL for a site's own, and for an unknown one. */
const struct job_resource *job_resource_find(const char *name);
/* Whether it describes chunks. A site's resource does if nodes offer it. */
bool resource_shapes_demand(const char *name);
/* The value of a numeric one, which has been checked; 0 if it was not asked for. */
int64_t resource_amount(const struct strings *asked, const char *name);

/* Replaces the job's chunks and placement. */
bool resource_demand_set(const struct strings *asked, struct job *job, struct error *err);
/* The same, if `asked` changes them, keeping what does not conflict with it. */
bool resource_demand_alter(const struct strings *asked, struct job *job, struct error *err);

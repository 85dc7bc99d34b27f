/* Applying a request to one of its targets: a job, a whole array, or some of an array's tasks. */
#pragma once

#include "core/call.h"

/* What a request does with the part of an array that has not become jobs. */
enum array_rule {
    ARRAY_SKIP,
    ARRAY_SPLIT,       /* a named task becomes a job; for a whole array, it acts on the record */
    ARRAY_NAMED_TASKS, /* the same, but a whole array is refused */
};

/* Either `whole`, or the rest. */
struct handler {
    bool (*whole)(struct call *, struct error *);
    bool (*unfinished)(struct call *, struct live_job *, struct error *);
    bool (*finished)(struct call *, const struct job *, struct error *);
    enum array_rule rule;
    bool (*other_tasks)(struct call *, struct live_job *, const struct ints *);
};

/* Indices are counted out one by one, so a few bytes could otherwise hold up every other user. */
bool targets_check_indices(const struct call *call, struct error *err);
bool target_act(struct call *call, const struct handler *handler, const struct job_ref *target,
                struct error *err);

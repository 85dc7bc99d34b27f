/* A whole configuration as text: each object, with each attribute that is not at its default.
 * What a node's state is, and what jobs have used, are no part of it. */
#pragma once

#include <jansson.h>

#include "cli/import/plan.h"

struct object {
    enum config_kind kind;
    char *name; /* NULL for the server and the scheduler */
    char *path; /* by which it is sorted: an account's begins with its parent's */
    struct edits values;
    bool is_present; /* a node that an agent has joined as, so that it is never deleted */
};

struct snapshot {
    VEC_FIELDS(struct object); /* in an order in which they can be created */
    json_t *index;
    bool hides_hooks; /* the caller may not see them */
};

/* Free the snapshot whatever the result. */
bool snapshot_of_cluster(struct snapshot *snapshot, struct error *err);
/* Of a cluster that had nothing, and was given the plan. The server works that out. */
bool snapshot_of_plan(const struct plan *plan, struct snapshot *snapshot, struct error *err);
void snapshot_free(struct snapshot *snapshot);
/* NULL if it has no object of that one's kind and name. */
const struct object *snapshot_find(const struct snapshot *snapshot, const struct object *like);

/* Appends the moves that turn one into the other. */
void snapshot_compare(const struct snapshot *from, const struct snapshot *to, struct plan *plan);

/* Appends the moves of a file in Berth's qmgr language. `path` must outlast the plan. */
bool config_read(const char *path, struct plan *plan, struct error *err);
/* Makes all the moves, or none. */
bool config_apply(const struct plan *plan, struct error *err);

/* Fills `hooks` with those that the plan would make from nothing. */
bool hooks_of_plan(const struct plan *plan, struct hooks *hooks, struct error *err);
/* Appends the plan's moves of hooks as requests, and has the server check each script. */
bool hooks_prepare(const struct plan *plan, struct hook_requests *changes, struct error *err);

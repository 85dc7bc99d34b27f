/* What the scheduler carries from one turn to the next, so that no turn is long.
 *
 * It counts its work in tests of one node, of about 0.1 microseconds each. With a `slice`, a pass
 * pauses once it has done that much, and an answer that was dear stands for some seconds though
 * the cluster has changed. With none, as in a simulation, everything is exact at every turn. */
#pragma once

#include "sched/cluster.h"

enum { LONGEST_MEMO = 15 }; /* seconds */

/* When an answer was worked out. All zeros is never. */
struct memo {
    uint64_t version;
    uint64_t layout;
    int64_t made;
    int64_t life;
};

/* See sched/setback.h. */
struct setback {
    int64_t job;
    int64_t modified;
    struct memo memo;
    bool is_owed;
};

struct planning {
    int64_t slice;
    int64_t work;       /* all that it has ever done, */
    int64_t turn_began; /* and how much of that before this turn */

    bool is_paused;  /* the last pass has more to do */
    uint64_t passed; /* the cluster's version at its end */

    /* See sched/form.h and sched/backfill.h. */
    struct tree forms;
    struct tree to_try;
    bool all_are_due; /* room may have grown since they were last all tried */
    bool is_midway;   /* the pass paused while trying them */

    struct {
        VEC_FIELDS(struct setback);
    } setbacks;

    struct memo estimates;
    int64_t may_explain; /* the work that listings may still spend on reasons, */
    int64_t topped_up;   /* as of then */
    bool must_explain;   /* the next is worked out whatever it costs */
};

void planning_spend(const struct cluster *cluster, int64_t work);
/* Whether this turn has had its slice. */
bool planning_is_spent(const struct cluster *cluster);

/* For an answer that was begun when `work` stood at `began`. The dearer, the longer its life. */
struct memo memo_make(const struct cluster *cluster, int64_t began, int64_t now);
bool memo_is_young(const struct memo *memo, int64_t now);
/* Nothing has changed, or it is young and only jobs have. */
bool memo_stands(const struct cluster *cluster, const struct memo *memo, int64_t now);

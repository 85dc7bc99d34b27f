/* A small set of jobs, in order of id, that are visited at each pass. */
#pragma once

#include "sched/cluster.h"

struct core;

struct roster {
    struct ints ids;
};

void roster_set(struct roster *roster, const struct live_job *job, bool is_member);
/* A visit may change the roster. */
void roster_each(struct core *core, const struct roster *roster,
                 void (*visit)(struct core *, struct live_job *));

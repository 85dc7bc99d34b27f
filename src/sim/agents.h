/* The simulated agents. They obey orders at once, and know what the core may not: how much work
 * each job has left. A job is taken to be tightly coupled, so it goes at the pace of its slowest
 * core; docs/simulator.md gives the rule for each method. */
#pragma once

#include "base/tree.h"
#include "model/order.h"
#include "sim/workload.h"

/* What a node has to tell the core. */
struct answer {
    int64_t link;
    struct part_status status;
};

struct answers {
    VEC_FIELDS(struct answer);
};

struct sim_runs {
    VEC_FIELDS(struct sim_run *);
};

struct agents {
    int64_t now;
    int64_t checkpoint_time; /* to save a job, and again to restore it */
    struct answers answers;  /* the driver takes these */
    struct sim_runs by_job;  /* by id less one; NULL if it has no run */
    struct tree by_time;
    struct sim_runs sharers; /* those under SHARE */
};

struct agents agents_start(int64_t checkpoint_time);
void agents_free(struct agents *agents);

/* The job needs `work` seconds at full speed, and what becomes of it is kept in `stay`. */
void agents_launch(struct agents *agents, const struct order *order, int64_t link, int64_t work,
                   struct stay *stay);
void agents_steer(struct agents *agents, const struct order *order, int64_t link);

/* When they next have an answer; INT64_MAX if never. */
int64_t agents_next_time(const struct agents *agents);
void agents_advance(struct agents *agents, int64_t now);

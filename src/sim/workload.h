/* What the simulator replays, and what comes of a replay. */
#pragma once

#include "model/request.h"

/* A job as it was submitted, with the run time that only the driver may know. */
struct arrival {
    int64_t id;
    int64_t submit;
    int64_t run;
    int64_t estimate; /* 0: none */
    int64_t procs;
    int64_t user;
    int64_t order;            /* among those of the same second */
    const struct job *record; /* NULL in a trace */
    bool urgent;
};

struct workload {
    char *name;
    int64_t procs;
    int64_t skipped;
    bool has_urgent_queue;
    struct {
        VEC_FIELDS(struct arrival);
    } arrivals;           /* by submit, then order */
    struct reply cluster; /* its configuration; with no server name, only its nodes */
    struct reply history; /* owns the records */
};

/* From a job's first start to its last end. */
struct stay {
    int64_t start;
    int64_t end;
    int64_t procs; /* 0: it never started */
    int64_t delay; /* how much longer that is than the work which it kept */
    int64_t lost;  /* core-seconds */
    int64_t yields;
    int64_t saved;        /* seconds of work, in its checkpoint */
    enum outcome outcome; /* of its last run */
};

struct schedule {
    char *label;
    char *preempt_order; /* NULL if it is not a replay */
    int64_t procs;       /* the machine's, which a change may have altered */
    struct stay *stays;  /* one for each arrival */
};

struct schedules {
    VEC_FIELDS(struct schedule);
};

void workload_init(struct workload *workload);
void workload_sort(struct workload *workload);
/* Makes a trace's one machine that many nodes, whose sizes differ by one at most. */
bool workload_split(struct workload *workload, int64_t count, struct error *err);
void workload_free(struct workload *workload);

/* From 0 up to 1, and always the same for the same arguments. */
double workload_draw(int64_t seed, size_t index);

/* Adds one in which nothing has started. */
struct schedule *schedules_add(struct schedules *schedules, const struct workload *workload);
void schedules_free(struct schedules *schedules);

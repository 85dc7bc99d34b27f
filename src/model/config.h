/* The server's settings and its queues. Their attribute names are those of the qmgr language. */
#pragma once

#include "model/resource.h"

/* Unfinished jobs, and what the started ones hold. */
struct tally {
    int64_t queued;
    int64_t held;
    int64_t waiting; /* for their start time */
    int64_t running;
    int64_t ending;
    int64_t cpus;
    int64_t mem;
    int64_t nodes;
};

/* What a queue, and behind it the server, allows a job and gives it by default. */
struct job_rules {
    struct resources resources_max;
    struct resources resources_min;
    struct resources resources_default;
    struct resources default_chunk;
    int64_t default_mem_per_cpu;
    int64_t max_array_size;
    bool acl_user_enable;
    struct strings acl_users;
};

enum queue_type { QUEUE_UNDEFINED, QUEUE_EXECUTION };

struct queue {
    char *name;
    int64_t number; /* queues are listed in the order that they were made */
    enum queue_type queue_type;
    int64_t priority;
    struct job_rules rules;
    int64_t kill_delay; /* seconds from TERM to KILL */
    char *comment;
    bool enabled; /* accepts jobs */
    bool started; /* runs them */
    struct tally tally;
};

struct queues {
    VEC_FIELDS(struct queue);
};

struct settings {
    char *name; /* the second half of a PBS job id */
    bool scheduling;
    struct strings managers; /* user@host, where the host may be or start with * */
    struct strings operators;
    char *default_queue;
    struct job_rules rules;
    char *comment;
    bool job_history_enable;
    int64_t job_history_duration;
    char *version;
    int64_t started;
    bool closing; /* `berth down` has been asked for */
    struct tally tally;
};

extern const struct schema queue_schema;
extern const struct schema settings_schema;

int64_t tally_jobs(const struct tally *tally);
/* With a sign of -1, subtracts. */
void tally_add(struct tally *total, const struct tally *part, int64_t sign);
/* How long a finished job is shown, in seconds. */
int64_t history_life(const struct settings *settings);

/* A roll: maintenance of many nodes, a few at a time. Each node has one turn.
 *
 *   WAITING -> BOOKED -> COMMAND -> REBOOT -> BOOTING -> CHECK -> DONE or FAILED
 *
 * A node that is idle needs no booking, and a step that the roll does not have is passed over. From
 * BOOKED on, a maintenance reservation keeps the node. */
#pragma once

#include "model/context.h"
#include "model/job.h"

/* The values of these enums are stored: add new ones at the end. */

/* Only an ACTIVE roll takes more nodes. In any state, a turn that has begun runs to its end. */
enum roll_state {
    ROLL_ACTIVE,
    ROLL_PAUSED,
    ROLL_STOPPED, /* by failures */
    ROLL_CANCELLED,
    ROLL_DONE,
    ROLL_FAILED, /* every node has had its turn, and some failed */
};

enum turn_state {
    TURN_WAITING,
    TURN_BOOKED,
    TURN_COMMAND,
    TURN_REBOOT,
    TURN_BOOTING, /* until its agent has a new boot id */
    TURN_CHECK,
    TURN_DONE,
    TURN_FAILED,
    TURN_SKIPPED, /* the roll was cancelled, or the node deleted */
};

/* What a turn that succeeds does to its node's offline state. */
enum afterwards { AFTER_KEEP, AFTER_RESUME, AFTER_OFFLINE };

struct turn {
    char *node;
    enum turn_state state;
    int64_t start; /* as booked, until it has begun; 0 if a job with no walltime is in the way */
    int64_t end;
    int64_t since;  /* when its present step began */
    int64_t window; /* the id of its reservation */
    int64_t job;    /* of its last step */
    char *boot_id;  /* as it began */
    char *note;     /* why it failed or was skipped; in a listing, also what holds it up */
};

struct turns {
    VEC_FIELDS(struct turn);
};

struct roll {
    int64_t id;
    struct identity owner;
    enum roll_state state;
    int64_t created;
    int64_t ended;
    char *comment;

    int64_t at_once;
    int64_t duration;      /* planned for each turn, and the limit on each of its steps */
    int64_t deadline;      /* 0: none */
    int64_t most_failures; /* it stops at this many */
    int64_t failures;      /* since it began, or last resumed from a stop */
    bool only_idle;        /* it books no node, and waits for each to fall idle */
    enum afterwards afterwards;

    /* Its steps. With `reboot` and no `has_reboot`, the command itself reboots. */
    bool has_command;
    bool reboot;
    bool has_reboot;
    bool has_check;
    /* Every step is a copy of this job, under the name that roll_step_name() gives. */
    struct job job;
    struct job_files files;

    struct turns turns; /* in the order of host_compare() */
};

struct rolls {
    VEC_FIELDS(struct roll);
};

extern const struct schema roll_schema;
extern const char *const roll_state_words[];
extern const char *const turn_state_words[];

/* The name of the job that does the step; NULL if no job does. */
const char *roll_step_name(enum turn_state step);
bool turn_is_under_way(const struct turn *turn);
/* How many turns are in the states from `first` to `last`. */
int64_t roll_count(const struct roll *roll, enum turn_state first, enum turn_state last);

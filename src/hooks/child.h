/* The processes that a worker starts, and the watch that it keeps on them while a hook runs. */
#pragma once

#include <sys/types.h>

#include "hooks/stage.h"

enum { CHILD_LINE = 3 /* the descriptor on which a hook asks */ };

struct child {
    pid_t pid; /* 0 once it has been reaped, with `status` */
    int status;
    int line;   /* our end of its CHILD_LINE */
    int output; /* files in memory; these two may be the same one */
    int errors;
    struct buf heard;
};

struct birth {
    const char *const *argv;
    const struct strings *env; /* added to the usual few */
    int input;                 /* -1: none */
    bool split_output;
    const struct identity *user; /* NULL: the worker's */
};

/* What bounds a wait. */
struct leash {
    int64_t deadline;
    int caller; /* the wait ends if this closes; -1: none */
};

enum wait_end { WAIT_MESSAGE, WAIT_EXITED, WAIT_LATE, WAIT_BLOATED, WAIT_GARBLED, WAIT_ABANDONED };

/* Once, in a new worker. */
bool children_prepare(void);
bool child_start(struct child *child, const struct birth *birth, struct error *err);
/* Sends one line of JSON, and drops the reference. Gives up at the deadline. */
void child_tell(struct child *child, json_t *message, const struct leash *leash);
/* Answers the child's questions until it sends an object that has `key`, which the caller then
 * owns, or until the wait ends in another way. `stage` and `key` may be NULL. */
enum wait_end child_serve(struct child *child, struct stage *stage, const struct leash *leash,
                          const char *key, json_t **message);
/* Fails the run with what became of the child, after killing all the worker's descendants. */
void child_blame(struct child *child, struct stage *stage, enum wait_end end);
/* Moves what it has printed to the log, or after a failure to a result's empty `detail`. */
void child_take_output(struct child *child, struct stage *stage);
int64_t child_memory(const struct child *child);
/* Kills that one process, if it still runs. */
void child_free(struct child *child);

/* A question to a name service, which can be slow, asked off the loop. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "base/buf.h"

struct aside {
    /* In a child process and not a thread: an agent keeps to one, so that it can fork. */
    bool forks;
    /* Only reads what it is embedded in, and fills `answer`. */
    void (*work)(const struct aside *aside, struct buf *answer);
    /* From the loop. The answer is empty if the work could not be done. */
    void (*done)(struct aside *aside, const char *answer);

    bool busy;
    struct buf answer;
    int out;
    uv_pipe_t pipe;
};

/* Does nothing if it is busy. One that is busy when the loop ends must not be freed. */
void aside_start(struct aside *aside, uv_loop_t *loop);

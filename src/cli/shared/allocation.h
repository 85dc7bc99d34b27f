/* A job with no script, which lasts while this command attends it: salloc's, a lone srun's, or an
 * interactive one. If the command dies, the server cancels the job. */
#pragma once

#include "cli/shared/step_tie.h"

enum allocation_state { ALLOCATION_WAITING, ALLOCATION_GRANTED, ALLOCATION_OVER };

/* Any ties_wait() keeps it up to date. */
struct allocation {
    struct tie tie;
    int64_t id;
    char *server;
    char *cluster;
    enum allocation_state state;
    struct job job;     /* as it started, or later as it ended */
    struct error error; /* why it was refused, or contact was given up */
};

/* Submits the request and attends the job if it is `attended`. Free the allocation whatever the
 * result. */
bool allocation_submit(struct allocation *allocation, struct request *request,
                       const struct context *context);
/* Returns once it no longer waits, or at `deadline`, or with a signal that has been caught. */
int allocation_await(struct allocation *allocation, int64_t deadline);
/* Whether the server says that it waits; its start may only be on its way here. */
bool allocation_is_queued(const struct allocation *allocation);

/* Each does nothing to a job that is over. */
void allocation_cancel(struct allocation *allocation);
/* Of `result`, only the exit code, the signal and an outcome of OUT_OF_MEMORY are read. */
void allocation_release(struct allocation *allocation, const struct step *result);
void allocation_free(struct allocation *allocation);

/* Reading a running job's output on its first node, by a step that reserves nothing. */
#pragma once

#include "model/job.h"

struct far_reading {
    const struct job *job;
    const char *path;
    bool is_error;        /* of a job whose two streams are apart */
    int64_t file_offset;  /* where to start in `path`, */
    int64_t spool_offset; /* or in this run's spool, if the node has one */
    bool follow;          /* until the job ends */
    /* Takes all that can be read from `fd` without waiting. */
    bool (*take)(void *context, int fd, struct error *err);
    void *context;
};

/* ERR_NO_ROOM or ERR_JOB_FINISHED if the job can have no step just now, or has cut this one short.
 */
bool far_read(const struct far_reading *reading, struct error *err);

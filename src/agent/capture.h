/* The output of a job that has no output file: a pipe, of which the shepherd keeps the end. */
#pragma once

#include "model/job.h"

enum { CAPTURE_LIMIT = 64 << 10 };

struct capture {
    int read_end; /* -1: nothing is captured */
    int write_end;
    struct buf text;
};

/* The shepherd keeps both ends, so the pipe never reads as closed. */
bool capture_open(struct capture *capture, const struct identity *owner, struct error *err);
/* Takes a bounded amount of what is waiting. */
void capture_read(struct capture *capture);
/* Once no process is left: the last CAPTURE_LIMIT bytes, with '?' for each NUL. */
char *capture_take(struct capture *capture);

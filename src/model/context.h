/* What a job's script needs besides its text: variables, arguments and limits. It is large, private
 * and often the same from one job to the next, so it travels and is stored as one encoded blob that
 * the server never opens. */
#pragma once

#include "base/limits.h"
#include "model/attr.h"

struct process_limit {
    int64_t resource; /* RLIMIT_* */
    int64_t soft;     /* UNSET: unlimited */
    int64_t hard;
};

struct process_limits {
    VEC_FIELDS(struct process_limit);
};

struct context {
    struct strings env;  /* NAME=VALUE; the node adds the job's own variables */
    struct strings args; /* the script's; with no script, a program and its arguments */
    bool login;          /* start from the owner's login environment */
    char *shell;         /* the login shell, if not the owner's own */
    bool sandbox;        /* work in a new private folder, removed afterwards */
    int64_t umask;
    struct process_limits limits;
    int64_t cpu_limit;   /* seconds, for all its processes on the first node; 0: none */
    bool discard_output; /* these two: remove that file if the job succeeds */
    bool discard_error;
};

/* A job's two blobs. */
struct job_files {
    struct buf script;
    struct buf context;
};

extern const struct schema context_schema;
extern const struct schema job_files_schema;

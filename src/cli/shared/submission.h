/* The parts of submitting a job that both dialects share. */
#pragma once

#include "model/request.h"

/* Starts a REQUEST_SUBMIT and its context from this process: its folder, arguments, umask and
 * resource limits. The demand has one group of one chunk. Free both even after a failure. */
bool submission_start(struct request *request, struct context *context, enum dialect dialect,
                      char *const *argv, struct error *err);

/* Starts just the context. */
void submission_context(struct context *context);

/* Adds all of this process's variables. */
void submission_add_variables(struct context *context);
/* Adds one of this process's RLIMIT_* limits. */
void submission_add_limit(struct process_limits *limits, int resource);

/* Encodes the context and submits. As client_call(). */
bool submission_send(struct request *request, const struct context *context, struct reply *reply);

/* Names the options that do nothing here. Programs read a submit command's standard error together
 * with its one line of output, so this prints only to a terminal; the job's record has them too. */
void submission_warn(const char *program, const struct strings *no_effect);

/* `path` as seen from `folder`. */
char *path_absolute(const char *folder, const char *path);

/* The jobs that a command names, and sending one request about them. */
#pragma once

#include "cli/pbs/usage.h"
#include "model/request.h"

struct targets {
    struct job_refs refs;
    struct strings names; /* one for each, for messages */
    char *server;
    enum role role; /* the caller's */
    int status;     /* the command's exit status so far */
};

/* Reports the operands that are not ids of this cluster, and drops repeats. */
void targets_find(const struct syntax *syntax, const struct strings *operands,
                  struct targets *targets);
/* The same, where the first operand is no job. */
void targets_find_after_first(const struct syntax *syntax, const struct strings *operands,
                              struct targets *targets);
/* The same for the line's operands, with Torque's -t [INDICES][%LIMIT] if it is there: each then
 * stands for those of its tasks, and its array is given the limit. */
void targets_find_tasks(const struct syntax *syntax, const struct command_line *line,
                        struct targets *targets);
/* Sends the request about `count` targets from `first`, and reports those that failed. */
bool targets_send(struct request *request, struct targets *targets, size_t first, size_t count);
/* Reports a failure about one of them. */
void targets_fail(struct targets *targets, size_t index, const struct error *err);
void targets_free(struct targets *targets);

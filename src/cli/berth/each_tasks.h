/* The jobs behind `berth each`: one for each node, followed until it has a result. */
#pragma once

#include "model/request.h"

struct task {
    char *node;
    int64_t job;         /* 0: none was submitted */
    char *result;        /* in words; NULL until it is over */
    int64_t exit_status; /* as a shell gives it; UNSET if the command did not end by itself */
    char *output;
};

struct tasks {
    VEC_FIELDS(struct task);
};

/* In order of name. With NULL `hosts`, for every node. A node that is down has its result already.
 */
bool tasks_make(const char *hosts, struct tasks *tasks, struct error *err);
void tasks_free(struct tasks *tasks);

/* `request` has the job, less its node. Fails only if no other node would fare better. */
bool task_submit(struct task *task, struct request *request, const struct context *context,
                 struct error *err);
/* Takes the results of those that have ended, and cancels those that cannot start. */
bool tasks_poll(struct tasks *tasks, struct error *err);
/* Cancels those whose nodes have gone down. */
bool tasks_check_nodes(struct tasks *tasks, struct error *err);
/* Ends a task that has no result yet, with this one. */
void task_abandon(struct task *task, const char *result);

/* What the PBS commands that start tasks share. Their tasks reserve nothing of the job, and never
 * wait for one another. */
#pragma once

#include "cli/shared/step_client.h"

/* The job that this process is in, as reply->jobs.items[0]. Free the reply whatever the result. */
bool tasks_find_job(struct reply *reply);
/* This process's variables, umask and limits. Free it whatever the result. */
void tasks_context(struct context *context);

/* Prepares a step with a task on each of `hosts`, in that order. */
void tasks_init(struct step_client *client, const struct job *job, const struct context *context,
                const struct strings *hosts);
/* Asks for it and launches it. Returns 0, or an exit status after a message. */
int tasks_launch(struct step_client *client);
/* As step_client_next(), but it answers signals itself. */
bool tasks_next(struct step_client *client, struct step_event *event);
/* Follows the step to its end if need be, and returns the exit status. */
int tasks_finish(struct step_client *client);

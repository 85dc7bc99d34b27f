/* A command that needs work done on a job's nodes runs itself there, as a step that holds nothing:
 * as the job's owner, and within the job's limits. */
#pragma once

#include "model/request.h"

/* Its first argument there. */
#define ON_NODE "--on-node"

/* Runs `words` once on each host, all with `input` unless that is -1, which it closes. Returns the
 * exit status. */
int step_helper_run(const struct job *job, const struct strings *hosts, const struct strings *words,
                    int input);

/* Finds the running job that JOB or JOB.STEP names, as reply->jobs.items[0], and its running step
 * as reply->steps.items[0]. As client_call(). */
bool step_helper_find(const char *name, struct reply *reply);

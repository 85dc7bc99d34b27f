/* The record (see record.h) that `qstat -f` shows for a job. */
#pragma once

#include "cli/pbs/record.h"

/* `contexts` is a JSON object that keeps what has been read of contexts from one job to the next.
 */
json_t *record_of_job(const struct job *job, const struct reply *reply, json_t *contexts);

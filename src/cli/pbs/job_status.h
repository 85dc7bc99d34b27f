/* How a job stands, in PBS's terms: its state letter, substate, exit status and comment. */
#pragma once

#include "notation/pbs_job.h"

/* With the system hold that stands for a dependency. */
unsigned job_holds(const struct job *job);
char job_letter(const struct job *job, int64_t now);
int job_substate(const struct job *job, int64_t now);
/* False unless the job ran and has finished: clients take an exit status to mean the end. */
bool job_exit_status(const struct job *job, int64_t *status);
/* May add nothing. */
void job_comment(const struct job *job, struct buf *out);

int64_t job_cpu_seconds(const struct job *job);
/* How many of an array's tasks have ended. */
int64_t array_ended_count(const struct job *job);

/* The variables that describe a Slurm job as a whole: for its script, and for salloc's command. */
#pragma once

#include "model/job.h"

/* Sets or removes each. The job's run must have all its parts. */
void slurm_job_variables(const struct job *job, struct strings *env);
/* The one that the job itself cannot tell. `cluster` is NULL if the site has not named it. */
void slurm_cluster_variable(const char *cluster, struct strings *env);
/* Whether NAME=VALUE tells of a job, in either dialect, and so must not reach another. */
bool job_variable_is_stale(const char *variable);

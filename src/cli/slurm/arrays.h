/* Arrays as Slurm lists them. The server has a record for the whole array, and a job for each task
 * that has left it. Here a record stands only for the tasks in its `array.waiting`, so that it
 * reads like any other job, and each task is in a listing once. */
#pragma once

#include "cli/slurm/names.h"

/* Rewrites a listing so. The tasks that were cancelled while they waited get a finished record of
 * their own. Each array's tasks come together, by index, and then its records, which may be left
 * with no task. The job of a task that was queued anew goes, unless `keep_repeats` is set or
 * `names` has its id. */
void arrays_arrange(struct jobs *jobs, const struct job_names *names, bool keep_repeats);

/* Leaves only the tasks that are named, in each array that is not named as a whole. */
void arrays_narrow(struct jobs *jobs, const struct job_names *names);

/* Whether it is an array's record with no task left. */
bool array_is_spent(const struct job *job);
/* The id of the job's array, or else its own. */
int64_t array_or_job_id(const struct job *job);
/* Adds a target for what the listed job stands for. */
void targets_add_listed(struct job_refs *targets, const struct job *job);

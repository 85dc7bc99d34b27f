/* Which jobs a command is about. A job must pass every test that is set; an empty list is no test.
 */
#pragma once

#include "cli/slurm/field.h"
#include "cli/slurm/names.h"

struct selection {
    struct job_names jobs;
    struct ints uids;
    struct strings accounts;
    struct strings names;
    struct strings partitions;
    struct strings qos;
    struct strings wckeys;
    struct strings hosts; /* it has one of these */
    unsigned statuses;    /* see job_status.h */
};

/* Asks for the named jobs, else for those that are unfinished or ended at `since` or later. That
 * may be UNSET. The reply is as from client_list_jobs(), and may hold jobs that fail other tests.
 */
bool selection_fetch(const struct selection *selection, int64_t since, struct reply *reply);
/* Every test but the jobs' names. */
bool selection_has(const struct selection *selection, const struct row *row);
/* Adds the job's row, or one for each task that was named. With `each_task`, for every task. */
void selection_add_rows(const struct selection *selection, struct row row, bool each_task,
                        struct rows *rows);
void selection_free(struct selection *selection);

/* How long squeue and scontrol go on listing a finished job, in seconds. */
enum { MIN_JOB_AGE = 300 };

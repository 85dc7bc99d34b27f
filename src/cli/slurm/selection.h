/* Which jobs a command is about. A job must pass every test that is set; an empty list is no test.
 */
#pragma once

#include "cli/shared/client.h"
#include "cli/slurm/field.h"
#include "cli/slurm/names.h"

struct selection {
    struct job_names jobs;
    struct ints uids;
    struct ints other_than; /* uids too */
    struct strings accounts;
    struct strings names;
    struct strings partitions;
    struct strings qos;
    struct strings wckeys;
    struct strings reservations;
    struct strings hosts;    /* it has one of these */
    struct strings licenses; /* it asks for one of these */
    unsigned statuses;       /* see job_status.h */
    bool with_repeats;       /* also the old jobs of tasks that were queued anew */
    bool with_estimates;
    bool brief; /* as in a filter */
    /* If set, and no job is named, this gets each job that is neither an array nor a task as it
     * arrives, and the reply does not. */
    job_visit *take;
    void *taker;
};

/* Asks for the named jobs, else for those that are unfinished or ended at `since` or later. That
 * may be UNSET, which also leaves out the finished tasks of a named array. The reply is arranged as
 * in arrays.h, and may hold jobs that fail other tests. */
bool selection_fetch(const struct selection *selection, int64_t since, struct reply *reply);
/* The same for one name, with ERR_UNKNOWN_JOB if there is no such job or task. */
bool selection_fetch_one(const struct job_ref *job, int64_t since, struct reply *reply);
/* Every test but the jobs' names. */
bool selection_has(const struct selection *selection, const struct row *row);
/* Adds the job's row. An array has one for each task if they were named, or with `each_task`. */
void selection_add_rows(const struct selection *selection, struct row row, bool each_task,
                        struct rows *rows);
void selection_free(struct selection *selection);

/* How long squeue and scontrol go on listing a finished job, in seconds. */
enum { MIN_JOB_AGE = 300 };

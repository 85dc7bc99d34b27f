/* Jobs as PBS lists them: in their order in line, with each array's tasks after it.
 *
 * A task that is not a job, because it waits or was deleted while it waited, is made up from its
 * array and has the array's `id`. In any task, array.live says whether the array is unfinished. */
#pragma once

#include "cli/pbs/job_id.h"

struct walk {
    /* The job lasts only for the call. */
    void (*visit)(void *state, const struct job *job, const struct reply *reply);
    void *state;
    bool tasks;     /* each array's tasks too */
    bool history;   /* finished jobs too */
    bool estimates; /* when and where waiting jobs will start */
    bool brief;     /* as in a filter */
    /* If there are any, walk_all() visits only their jobs, which the server finds by an index. */
    struct ints uids;
};

/* Sets `uids`, which the caller frees. It stays empty if one of the names is not known here. */
void walk_narrow(struct walk *walk, const struct strings *users);
bool walk_all(const struct walk *walk, struct error *err);
/* The job, array or tasks that `id` names. ERR_UNKNOWN_JOB, or without history ERR_JOB_FINISHED. */
bool walk_named(const struct walk *walk, const struct job_id *id, struct error *err);
/* Copies the first that `ref` names, finished or not, over the initialised `job`. */
bool walk_fetch(const struct job_ref *ref, struct job *job, struct error *err);

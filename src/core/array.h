/* Arrays and their tasks; see `struct array` in model/job.h. */
#pragma once

#include "base/limits.h"
#include "core/state.h"

#define EACH_TASK(task, array) \
    for (struct live_job * (task) = array_first_task(array); (task); (task) = array_next_task(task))

/* Sets `all` and `waiting`, which are empty. */
bool array_read_indices(const char *text, struct array *sets, struct error *err);

struct live_job *array_first_task(const struct live_job *array);
struct live_job *array_next_task(const struct live_job *task);
/* NULL unless that index is an unfinished job. */
struct live_job *array_task(const struct live_job *array, int64_t index);

/* Joins an unfinished task to its array, if that is unfinished too. */
void array_link(struct core *core, struct live_job *task);
/* Makes a waiting index a PENDING job, which the caller changes and so files. */
struct live_job *array_split(struct core *core, struct live_job *array, int64_t index);
/* The same for the next index that may start. */
struct live_job *array_split_next(struct core *core, struct live_job *array);

/* Called by job_changed() and job_move(). */
void array_recount(struct core *core, struct live_job *task);
void array_task_moved(struct core *core, struct live_job *task);

/* Undoes the end of an array, for a task that is to run again. */
void array_reopen(struct core *core, struct live_job *array);

/* Those of the sorted indices, or of all if that is NULL, whose tasks have ended. */
struct ints array_ended_among(const struct live_job *array, const struct ints *indices);

/* Each takes sorted indices, or NULL for all, and returns how many it acted on. */
int64_t array_cancel_waiting(struct core *core, struct live_job *array, const struct ints *indices);
int64_t array_repeat_ended(struct core *core, struct live_job *array, const struct ints *indices);

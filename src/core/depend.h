/* Dependencies between jobs. A job's status is stored with the change that settles it, so one that
 * is unmet always names a job that is still in memory. Jobs that have moved are put in the core's
 * `news`, and their dependents are judged after the event, so a long chain needs no deep stack. */
#pragma once

#include "core/call.h"

/* Refuses unknown jobs and cycles. `job` has its id, or 0 if it is new. */
bool depend_check(const struct call *call, const struct job *job, struct error *err);
/* After that check: judges each dependency, and gives other jobs theirs. */
void depend_start(const struct call *call, struct live_job *job);
/* As each job is loaded, and once they all are. */
void depend_watch(struct core *core, const struct job_entry *entry,
                  const struct dependencies *depend);
void depend_watch_later_jobs(struct core *core);
/* Gives a new task what its array still waits for. */
void depend_inherit(struct core *core, struct live_job *task);

/* Whether `job`, as a singleton, would wait for `other`, which has its owner and name. */
bool depend_counts_namesake(const struct job *job, const struct job_entry *other);
void depend_renamed(struct core *core, struct live_job *job);

void depend_task_ended(struct core *core, const struct live_job *array, int64_t index);
/* After an array has used up a task that was released to it. */
void depend_note_released(struct core *core, struct live_job *array);
/* Cancels the jobs that were to run only if this one did not. */
void depend_job_started(struct core *core, const struct live_job *job);

void depend_settle(struct core *core);

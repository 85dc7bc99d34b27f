/* `berth events`, and waiting for events in place of polling. */
#pragma once

#include "command/manual.h"
#include "model/job.h"

extern const struct manual berth_events_manual;

int berth_events(int argc, char **argv);

/* For a command that looks at a job again whenever something happens to it or to its tasks. Start
 * *after at UNSET: the first call only notes the time. Later ones return once there may be news. */
bool events_await(int64_t job, int64_t *after, struct error *err);
/* As job_name_resolve(), but a task that is not a job yet is waited for. ERR_JOB_FINISHED if it
 * was cancelled first. */
bool events_await_task(const char *word, int64_t *id, struct error *err);

/* How the `berth` subcommands name jobs. They take either dialect's spelling. */
#pragma once

#include "model/job.h"

/* 12, or 12_3 for a task, or 12_[] for an array. */
char *job_name(const struct job *job);

/* Reads 12, 12.server, 12_3, 12[3] or 12[]. The index is UNSET unless it names a task. */
bool job_name_parse(const char *word, int64_t *id, int64_t *index);
bool job_check_task(const struct job *job, int64_t index, struct error *err);
/* Sets `id` if a listing of an array has that task. One that was run again has several records, of
 * which the last counts. */
void jobs_pick_task(const struct jobs *jobs, int64_t index, int64_t *id);

/* All three, by asking the server. A task that is not a job yet gives its array's id. */
bool job_name_resolve(const char *word, int64_t *id, struct error *err);

/* How the `berth` subcommands name jobs. They take either dialect's spelling. */
#pragma once

#include "model/job.h"

/* 12, or 12_3 for a task, or 12_[] for an array. */
char *job_name(const struct job *job);

/* Reads 12, 12.server, 12_3, 12[3] or 12[]. A task that is not a job yet gives its array's id. */
bool job_name_resolve(const char *word, int64_t *id, struct error *err);

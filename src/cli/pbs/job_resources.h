/* A job's Resource_List: its totals, and what it asked for as it was written. */
#pragma once

#include "cli/pbs/record.h"

/* Adds them to a record, in order of name. */
void record_job_resources(json_t *record, const struct job *job);

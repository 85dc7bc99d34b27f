/* Dependencies in Slurm's syntax: afterok:12:13_4,singleton. */
#pragma once

#include "cli/slurm/field.h"

/* Each is an option's `apply` function, and takes the job. The first replaces its dependencies. */
bool set_dependency(void *target, const char *value, struct error *err);
bool set_kill_on_invalid(void *target, const char *value, struct error *err);

/* Those that the job still waits for, or that have failed. */
row_text job_dependency;

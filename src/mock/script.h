/* How long a job would run, if it is the one kind that a mock node understands. */
#pragma once

#include "model/context.h"

#define SLEEP_LONGEST_MS (INT64_C(1) << 50)

/* The milliseconds of a script or a command that is one `sleep`, comments aside; else 0. */
int64_t script_sleep_ms(const struct job_files *files);

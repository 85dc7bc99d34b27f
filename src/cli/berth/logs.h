/* `berth logs JOB`: a job's output, from its file if that is here, and else from its first node. */
#pragma once

#include "command/manual.h"

extern const struct manual berth_logs_manual;

int berth_logs(int argc, char **argv);

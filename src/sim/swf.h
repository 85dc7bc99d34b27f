/* Reads a trace in the Standard Workload Format, plain or gzipped. Its machine becomes one node, so
 * that any free processors will do for a job, as in the literature. */
#pragma once

#include "sim/workload.h"

/* A path of "-" is standard input. With `procs` 0, the header must give the machine's size. */
bool swf_read(const char *path, int64_t procs, struct workload *workload, struct error *err);

/* What `qstat -f` shows of a job's context: Variable_List, executable and argument_list. */
#pragma once

#include "cli/pbs/record.h"

/* Reads it from the server, unless `contexts` has it from another job. That keeps the result. */
json_t *record_of_context(const struct job *job, json_t *contexts);

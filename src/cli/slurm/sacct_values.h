/* A job's values where sacct's differ from squeue's. */
#pragma once

#include "cli/slurm/field.h"

row_number sacct_submit_time, sacct_cpu_seconds_held, sacct_cpu_seconds_queued;
row_number sacct_allocated_nodes, sacct_asked_cpus, sacct_asked_nodes, sacct_asked_memory;
row_text sacct_asked_tres, sacct_allocated_tres, sacct_submit_line;
/* Only ever why it waited. */
row_text sacct_reason;

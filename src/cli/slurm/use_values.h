/* What a job or a step used, for sacct and sstat. Use is measured by the node, so what Slurm gives
 * for a task is here a node's, or its share of that. */
#pragma once

#include "cli/slurm/field.h"

/* The unit of sizes: one of KMGTP, or one of these. */
enum { UNIT_FITTING = 0, UNIT_STORED = 1 };
void use_set_unit(char unit);
number_style style_asked, style_used, style_cpu_time, style_minutes;

row_number use_user_ms, use_system_ms, use_total_ms;

/* The rest are only for a step's row. */
row_number use_mean_seconds, use_least_seconds, use_most_ms, use_idlest_task;
row_number use_mean_memory, use_peak_memory, use_largest_task;
row_text use_idlest_node, use_largest_node;
/* cpu=00:00:05,mem=1640K, and the nodes or tasks that those came from. */
row_text use_mean, use_total, use_most, use_most_nodes, use_most_tasks;
row_text use_least, use_least_nodes, use_least_tasks;

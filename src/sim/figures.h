/* The figures by which schedules are compared, as a table and as JSON. */
#pragma once

#include <jansson.h>

#include "cli/berth/table.h"
#include "sim/workload.h"

double figures_mean_wait(const struct workload *workload, const struct schedule *schedule);
json_t *figures_json(const struct workload *workload, const struct schedule *schedule);

/* The first `baselines` schedules are there for comparison, and go under their labels. The figures
 * of the rest are at the top level if there is one, else in a list. */
void figures_print_json(const struct workload *workload, const struct schedules *schedules,
                        size_t baselines);
void figures_add_duration(struct table *table, double seconds);
void figures_print_table(const struct workload *workload, const struct schedules *schedules);

/* Urgent jobs in a trace: choosing them, and the figures on what room for them costs. */
#pragma once

#include <jansson.h>

#include "sim/workload.h"

#define URGENT_QUEUE "urgent"

/* Marks each short job with this chance. A larger fraction marks the same jobs, and more. */
void urgency_mark(struct workload *workload, double fraction, int64_t seed);

/* These two do nothing if no job is urgent and none has yielded. */
void urgency_add_json(const struct workload *workload, const struct schedule *schedule,
                      json_t *figures);
void urgency_print_table(const struct workload *workload, const struct schedules *schedules);

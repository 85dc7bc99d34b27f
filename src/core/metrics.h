/* Counting what happens, at a constant cost for each job, and REQUEST_READ_METRICS. */
#pragma once

#include "core/call.h"
#include "model/metrics.h"

/* Sees each effect on its way out. */
void metrics_note(struct core *core, const struct effect *effect);
void metrics_note_write(struct core *core, int64_t micros);
void metrics_free(struct core *core);

bool on_read_metrics(struct call *call, struct error *err);

/* Schedules as files: CSV, and a page that needs nothing but a browser. */
#pragma once

#include "sim/workload.h"

bool export_csv(const char *path, const struct workload *workload, const struct schedule *schedule,
                struct error *err);
bool export_page(const char *path, const struct workload *workload,
                 const struct schedules *schedules, struct error *err);

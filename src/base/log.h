/* The daemons' log: one timed line on standard error for each call. Users' text is escaped. */
#pragma once

#include "base/mem.h"

PRINTF_LIKE(1) void log_line(const char *format, ...);

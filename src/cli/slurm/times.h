/* Durations and dates as Slurm writes them. All are in seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. */
bool span_parse(const char *text, int64_t *seconds);
/* The same, rounded up to a minute. No limit is 0. */
bool time_limit_parse(const char *text, int64_t *seconds);
/* 5:00, 1:05:00 or 2-01:05:00. */
void span_format_short(int64_t seconds, struct buf *out);
/* 00:05:00 or 2-01:05:00. */
void span_format(int64_t seconds, struct buf *out);

/* Which moment a time of day with no date means. */
enum date_lean { DATE_TODAY, DATE_NEXT };

/* 2030-01-02T03:04:05, 01/02/30, 16:00, noon, tomorrow, now+2hours and the like, in local time. */
bool date_parse(const char *text, enum date_lean lean, int64_t *when);
/* The local midnight at or before it. */
int64_t date_day_start(int64_t when);
/* As SLURM_TIME_FORMAT says. */
void date_format(int64_t when, struct buf *out);
/* The line that opens a long listing. */
void date_print_heading(int64_t when);

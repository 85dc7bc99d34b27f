/* Preemption in words, the same in every command. Jobs are named by their bare ids. */
#pragma once

#include "model/job.h"

/* "suspend (S)". */
void method_format(enum method method, struct buf *out);
/* "1.50 core-hours". */
void core_hours_format(int64_t core_seconds, struct buf *out);

/* "job 7 by requeue (R), losing 1.50 core-hours". */
void victim_format(const struct victim *victim, struct buf *out);
/* In core-seconds. */
int64_t claim_lost(const struct claim *claim);

/* What is being done to a run, to follow "is" or "was": "suspended for job 12". It adds nothing if
 * the run is left alone. */
void yielding_format(const struct run *run, struct buf *out);
/* One line of a job's history, less its time. A hook's has as many lines as its traceback. */
void incident_format(const struct incident *incident, struct buf *out);

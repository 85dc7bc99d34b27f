/* Slurm's PreemptMode, as an order of methods. Berth's own methods may be named too, and several
 * are tried in turn: PreemptMode=LOWER,REQUEUE. */
#pragma once

#include "cli/slurm/field.h"

#define PREEMPT_MODES \
    "give OFF, CLUSTER, or any of SHARE, LOWER, SUSPEND, GRACEFUL, CHECKPOINT, REQUEUE and CANCEL"

/* Adds a preempt_order; for CLUSTER, which leaves it to the scheduler's, nothing. */
bool preempt_mode_parse(const char *text, struct buf *order);
/* An order that goes by the walltime left shows its first stage. */
void preempt_mode_format(const char *order, struct buf *out);

/* The row's partition's, or with none, the cluster's. */
row_text preempt_mode;
row_number preempt_exempt_time, preempt_grace_time;

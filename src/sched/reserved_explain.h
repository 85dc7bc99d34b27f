/* Why a job waits, where reservations are the cause. */
#pragma once

#include "sched/reserved.h"
#include "sched/room.h"

/* REASON_RESERVATION if the job's own is not open, and otherwise REASON_NONE. `text` may be NULL.
 */
enum reason reserved_explain_own(const struct live_reservation *own, struct buf *text);

/* If the trial would fit now but for reservations, names the one in its way and the longest
 * walltime that would run. Otherwise it is REASON_NONE, and adds nothing. */
enum reason reserved_explain(const struct trial *trial, struct buf *text);

/* Where a job stands, in Slurm's words: its state, the reason for it, and its exit code.
 *
 * Workflow programs take any state that they do not know for the end of a job. So a job that will
 * run again is PENDING from the moment that it is requeued, and only its earlier run is REQUEUED
 * or PREEMPTED. */
#pragma once

#include "cli/slurm/field.h"

/* Slurm's states. Commands accept them all as filters, though Berth's jobs are never in some. */
enum status {
    STATUS_PENDING,
    STATUS_RUNNING,
    STATUS_SUSPENDED,
    STATUS_COMPLETED,
    STATUS_CANCELLED,
    STATUS_FAILED,
    STATUS_TIMEOUT,
    STATUS_NODE_FAIL,
    STATUS_PREEMPTED,
    STATUS_BOOT_FAIL,
    STATUS_DEADLINE,
    STATUS_OUT_OF_MEMORY,
    STATUS_COMPLETING,
    STATUS_CONFIGURING,
    STATUS_RESIZING,
    STATUS_RESV_DEL_HOLD,
    STATUS_REQUEUED,
};

/* Sets of states have a bit for each. */
#define STATUS_BIT(status) (1U << (status))
#define STATUSES_ALIVE \
    (STATUS_BIT(STATUS_PENDING) | STATUS_BIT(STATUS_RUNNING) | STATUS_BIT(STATUS_SUSPENDED) | \
     STATUS_BIT(STATUS_COMPLETING))

/* Adds a list of names, short names or "all". The error's text is the unknown word. */
bool statuses_parse(const char *text, unsigned *statuses, struct error *err);
void statuses_list(struct buf *out);

/* The job as it is now. */
struct row job_row(const struct reply *reply, const struct job *job);
enum status row_status(const struct row *row);

row_text job_state, job_state_short, job_exit_code;
/* The first is always one word. */
row_text job_reason, job_reason_in_full;
/* As wait() gives it. */
row_number job_wait_status;
/* The worst of row->steps, both ways. */
row_number job_derived_status;
row_text job_derived_exit_code;
/* With who cancelled it. */
row_text job_state_in_full;
/* Its nodes, or in brackets why it has none or failed. */
row_text job_nodes_or_reason;
/* The server's sentence on why it waits or what went wrong. */
row_text job_explanation;

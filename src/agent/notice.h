/* What Berth tells a job: its notice file, and the lines added to its error file in the words that
 * its dialect's users and their tools search for. Nothing here does I/O. */
#pragma once

#include <time.h>

#include "model/order.h"

struct stop_notice {
    enum outcome outcome;
    struct tm when; /* local time */
    int64_t elapsed;
    int64_t walltime;
    int64_t yielded_to; /* a job, or 0 */
    bool of_cpu;        /* `elapsed` and `walltime` are CPU time and its limit */
};

/* The text of $BERTH_NOTICE, or nothing if there is no notice. `saving` says that a checkpoint is
 * being taken. */
void notice_file(const struct yield_order *wish, bool saving, struct buf *out);

/* Each appends a whole line, or nothing where the dialect is silent. */
void notice_stopped(const struct job *job, const char *node, const struct stop_notice *stop,
                    struct buf *out);
void notice_step_stopped(const struct job *job, int64_t step, const char *node,
                         const struct stop_notice *stop, struct buf *out);
void notice_out_of_memory(const struct job *job, const char *node, int64_t kills, int64_t limit,
                          struct buf *out);
void notice_problem(const struct job *job, const char *node, const char *text, struct buf *out);

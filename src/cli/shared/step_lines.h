/* Puts the pieces that a step's tasks print together into whole lines, with labels if wanted, so
 * that no task's line breaks into another's. It does no I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* Past either of these, an unfinished line is passed on as it is. */
enum { LONGEST_HELD_LINE = 1 << 20, MOST_HELD_BYTES = 64 << 20 };

/* For one of the two standard streams. Set the first three, and zero the rest. */
struct step_lines {
    int64_t tasks;
    bool label;
    bool eager; /* it holds nothing back */

    struct buf *held; /* for each task, made on first use */
    size_t held_bytes;
    bool is_open;      /* what was passed on last did not end its line, */
    int64_t open_task; /* and came from this task */
};

/* Each appends to `out` what is ready to print. */
void step_lines_add(struct step_lines *lines, int64_t task, const char *bytes, size_t size,
                    struct buf *out);
/* Passes on the unfinished lines, at the end, and frees what is held. */
void step_lines_finish(struct step_lines *lines, struct buf *out);

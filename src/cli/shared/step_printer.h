/* What a step's client has yet to print, in order. It writes only what will not block, so that a
 * slow reader holds up the tasks' output and nothing else: not signals, input or MPI's start. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/vec.h"

/* The tasks' two streams, and the command's own messages. */
enum sink_kind { SINK_OUTPUT, SINK_ERROR, SINK_NOTES };
enum { SINKS = SINK_NOTES + 1 };

struct sink {
    int fd;
    bool may_block;
    int failure; /* an errno, after which all that is meant for it is dropped */
};

struct printer_run {
    enum sink_kind sink;
    size_t end; /* in `text` */
};

struct printer_runs {
    VEC_FIELDS(struct printer_run);
};

struct printer {
    struct sink sinks[SINKS];
    struct buf text; /* add to it, and then call printer_mark() */
    struct printer_runs runs;
    size_t next_run;
    size_t written;
};

/* The descriptors stay the caller's. */
void printer_init(struct printer *printer, int output, int error);
void printer_free(struct printer *printer);

/* Says where the text that has just been added is to go. */
void printer_mark(struct printer *printer, enum sink_kind sink);
bool printer_has_room(const struct printer *printer);
/* Writes what it can. Returns the descriptor that it waits for, or -1 if nothing is left. */
int printer_write(struct printer *printer);
/* Stops waiting for the reader that holds it up. */
void printer_abandon(struct printer *printer);

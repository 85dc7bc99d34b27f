/* Watching a step that belongs to another client. On each node its usher listens on a socket in the
 * part's folder, and sends whoever connects as the job's owner a packet for each piece of output
 * and each task's end, starting with the latest few. It reads nothing, and waits for no watcher. */
#pragma once

#include <inttypes.h>

#include "model/stream.h"

/* The socket's name, for the step's id. Only the agent can write in that folder. */
#define ATTACH_DOOR "watch.%" PRId64

/* A packet begins with this. Both ends are on one host, and of one release. */
struct attach_header {
    enum message_kind kind; /* OUTPUT, ERROR or EXIT */
    int32_t status;         /* of an EXIT, as a shell gives it */
    int64_t task;
    int32_t size;      /* of the data that follow */
    int32_t after_gap; /* the watcher was too slow for some before it */
};

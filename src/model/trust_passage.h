/* What carries the connections of a host's commands over its one link. See link/tunnel.h. */
#pragma once

#include "model/job.h"

/* The values are sent: add new ones at the end. */
enum passage_kind {
    PASSAGE_DATA,  /* channel, bytes */
    PASSAGE_OPEN,  /* channel, and the caller unless it is the host's daemon itself */
    PASSAGE_ROOM,  /* channel, room: this many more bytes have been passed on */
    PASSAGE_CLOSE, /* channel */
    PASSAGE_PING,
    PASSAGE_PONG,
};

struct passage {
    enum passage_kind kind;
    int64_t channel;
    struct identity caller;
    struct buf bytes;
    int64_t room;
};

extern const struct schema passage_schema;

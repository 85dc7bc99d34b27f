#include "model/trust_passage.h"

static const char *const kind_words[] = {"data", "open", "room", "close", "ping", "pong", NULL};

static const struct attr passage_attrs[] = {
    {ATTR(struct passage, 1, kind, ENUM), .words = kind_words},
    {ATTR(struct passage, 2, channel, INT)},
    {ATTR(struct passage, 3, caller, OBJECT), .schema = &identity_schema},
    {ATTR(struct passage, 4, bytes, BYTES)},
    {ATTR(struct passage, 5, room, INT), .max = INT32_MAX},
};
const struct schema passage_schema = SCHEMA("passage", struct passage, passage_attrs);

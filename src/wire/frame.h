/* Messages on a byte stream: four bytes of size (big-endian), one of type, then the encoded body.
 */
#pragma once

#include "base/limits.h"
#include "model/attr.h"

/* The values are sent: add new ones at the end. */
enum frame_type {
    FRAME_REQUEST = 1,
    FRAME_REPLY,
    FRAME_REPORT,
    FRAME_ORDER,
    FRAME_PIECE,
    FRAME_FETCH,
    FRAME_COPY,
    FRAME_STREAM,
    FRAME_GREETING,
    FRAME_PASSAGE,
    FRAME_AWAY, /* an error: no server has read anything of this connection, so try again */
};

enum { FRAME_HEADER = 5 };

struct frame {
    enum frame_type type;
    const char *body;
    size_t size; /* of the body */
};

enum frame_result { FRAME_WHOLE, FRAME_PARTIAL, FRAME_BAD };

const struct schema *frame_schema(enum frame_type type);

/* `message` is the struct that the type names. */
void frame_encode(enum frame_type type, const void *message, struct buf *out);

/* Looks at the start of `bytes`. A whole frame takes up FRAME_HEADER + frame->size of them. */
enum frame_result frame_scan(const char *bytes, size_t size, struct frame *frame);

/* Initialises `message`, which the caller frees even after a failure. */
bool frame_decode(const struct frame *frame, enum frame_type expected, void *message,
                  struct error *err);

#include "wire/frame.h"

#include <endian.h>
#include <string.h>

#include "model/codec.h"
#include "model/order.h"
#include "model/request.h"
#include "model/stage.h"
#include "model/stream.h"
#include "model/trust_passage.h"
#include "wire/transfer.h"

static const struct schema *const schemas[] = {
    [FRAME_STREAM] = &stream_frame_schema, [FRAME_REQUEST] = &request_schema,
    [FRAME_REPLY] = &reply_schema,         [FRAME_REPORT] = &report_schema,
    [FRAME_ORDER] = &order_schema,         [FRAME_PIECE] = &piece_schema,
    [FRAME_FETCH] = &fetch_schema,         [FRAME_COPY] = &copy_message_schema,
    [FRAME_GREETING] = &greeting_schema,   [FRAME_PASSAGE] = &passage_schema,
    [FRAME_AWAY] = &error_schema,
};

const struct schema *frame_schema(enum frame_type type)
{
    return schemas[type];
}

void frame_encode(enum frame_type type, const void *message, struct buf *out)
{
    size_t start = out->size;
    char header[FRAME_HEADER] = {[FRAME_HEADER - 1] = (char)type};
    buf_add(out, header, sizeof header);
    codec_encode(schemas[type], message, 0, out);
    uint32_t size = htobe32((uint32_t)(out->size - start - FRAME_HEADER));
    memcpy(out->data + start, &size, sizeof size);
}

enum frame_result frame_scan(const char *bytes, size_t size, struct frame *frame)
{
    if (size < FRAME_HEADER)
        return FRAME_PARTIAL;
    uint32_t body_size;
    memcpy(&body_size, bytes, sizeof body_size);
    *frame = (struct frame){
        .type = (unsigned char)bytes[FRAME_HEADER - 1],
        .body = bytes + FRAME_HEADER,
        .size = be32toh(body_size),
    };
    if (frame->size > FRAME_LIMIT || frame->type == 0 || frame->type >= COUNT_OF(schemas))
        return FRAME_BAD;
    return size - FRAME_HEADER >= frame->size ? FRAME_WHOLE : FRAME_PARTIAL;
}

bool frame_decode(const struct frame *frame, enum frame_type expected, void *message,
                  struct error *err)
{
    const struct schema *schema = schemas[expected];
    object_init(schema, message);
    if (frame->type != expected)
        return FAIL(err, ERR_PROTOCOL, "the message is not a %s", schema->name);
    return codec_decode(schema, message, frame->body, frame->size, err);
}

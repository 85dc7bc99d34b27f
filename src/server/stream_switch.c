#include "server/stream_switch.h"

#include "core/steps.h"

/* More than the windows of a client's nodes, so that only one that cheats or has stopped meets it.
 */
enum { MOST_BACKLOG = 4 << 20 };

bool stream_switch_route(const struct engine *engine, int64_t from, const struct frame *frame,
                         int64_t *to, struct error *err)
{
    if (frame->size > STREAM_FRAME_LIMIT)
        return FAIL(err, ERR_PROTOCOL, "a stream frame is too large");
    struct stream_frame piece;
    bool ok = frame_decode(frame, FRAME_STREAM, &piece, err);
    *to = ok && engine ? steps_route(engine_core(engine), from, &piece.address) : 0;
    object_free(&stream_frame_schema, &piece);
    return ok;
}

void stream_switch_pass(struct link *to, const struct frame *frame)
{
    struct buf whole = {0};
    if (link_backlog(to) >= MOST_BACKLOG)
        return;
    buf_add(&whole, frame->body - FRAME_HEADER, FRAME_HEADER + frame->size);
    link_send(to, &whole);
}

bool stream_switch_may_tie(enum request_kind kind)
{
    return kind == REQUEST_START_STEP || kind == REQUEST_REJOIN_STEP || kind == REQUEST_ATTEND;
}

#include "wire/stream.h"

#include <endian.h>
#include <string.h>

#include "model/codec.h"
#include "model/value.h"
#include "wire/frame.h"

enum {
    SIZE_BYTES = sizeof(uint32_t), /* ahead of each message, big-endian */
    LARGEST_DATA = 2 * STREAM_PIECE,
    ALL_WINDOWS = 2 << 20,
    WIDEST_WINDOW = 256 << 10,
    NARROWEST_WINDOW = 8 << 10,
    FIRST_PATIENCE_MS = 200,
    LONGEST_PATIENCE_MS = 2000,
};

void stream_init(struct stream *stream, struct stream_address address, int64_t nodes)
{
    int64_t window = MAX_OF(ALL_WINDOWS / MAX_OF(nodes, 1), NARROWEST_WINDOW);
    *stream = (struct stream){address, MIN_OF(window, WIDEST_WINDOW)};
}

void stream_free(struct stream *stream)
{
    for (struct stream_lane *lane = stream->lanes; lane < stream->lanes + LANES; lane++) {
        buf_free(&lane->unreceived);
        buf_free(&lane->untaken);
    }
}

void stream_reconnect(struct stream *stream)
{
    for (struct stream_lane *lane = stream->lanes; lane < stream->lanes + LANES; lane++) {
        lane->owes_question = true;
        lane->ask_at = 0;
    }
}

static int64_t put_end(const struct stream_lane *lane)
{
    return lane->kept_from + (int64_t)lane->unreceived.size;
}

static int64_t held_end(const struct stream_lane *lane)
{
    return lane->held_from + (int64_t)lane->untaken.size;
}

/* Only once half of it is spent, so that each byte is moved about once. */
static void trim(struct buf *bytes, int64_t *from, int64_t spent_to)
{
    size_t spent = (size_t)(spent_to - *from);
    if (!spent || spent < bytes->size / 2)
        return;
    buf_drop_front(bytes, spent);
    *from = spent_to;
    if (!bytes->size && bytes->capacity > 4 * WIDEST_WINDOW)
        buf_free(bytes);
}

/* With its size's own bytes; 0 until those have come. */
static int64_t next_size(const struct stream_lane *lane)
{
    uint32_t size;
    if (held_end(lane) - lane->taken < SIZE_BYTES)
        return 0;
    memcpy(&size, lane->untaken.data + (lane->taken - lane->held_from), sizeof size);
    return SIZE_BYTES + (int64_t)be32toh(size);
}

/* The next message may always come whole, however narrow the window. */
static int64_t limit_of(const struct stream *stream, const struct stream_lane *lane)
{
    return lane->taken + MAX_OF(stream->window, MIN_OF(next_size(lane), MESSAGE_LIMIT));
}

static void hear_receipt(struct stream_lane *lane, const struct stream_frame *frame)
{
    if (frame->received < lane->received || frame->received > put_end(lane))
        return;
    if (frame->received > lane->received || frame->limit > lane->limit)
        lane->ask_at = 0;
    lane->received = frame->received;
    lane->limit = MAX_OF(lane->limit, frame->limit);
    lane->sent = frame->again ? lane->received : MAX_OF(lane->sent, lane->received);
    trim(&lane->unreceived, &lane->kept_from, lane->received);
}

/* The frames that follow a lost one show the same gap, which is told only once unless they ask. */
static void hear_data(struct stream_lane *lane, const struct stream_frame *frame)
{
    int64_t end = held_end(lane);
    if (frame->offset > end) {
        lane->owes_again |= !lane->has_gap || frame->asks;
        lane->has_gap = true;
        return;
    }
    int64_t reach = MIN_OF(frame->offset + (int64_t)frame->data.size, lane->granted);
    if (reach > end) {
        buf_add(&lane->untaken, frame->data.data + (end - frame->offset), (size_t)(reach - end));
        lane->has_gap = lane->owes_again = false;
    }
}

void stream_hear(struct stream *stream, const struct stream_frame *frame)
{
    if ((unsigned)frame->lane >= LANES || frame->offset < 0)
        return;
    struct stream_lane *lane = &stream->lanes[frame->lane];
    stream->is_heard = true;
    hear_receipt(lane, frame);
    hear_data(lane, frame);
    lane->owes_answer |= frame->asks || frame->data.size;
}

static void say(struct stream *stream, struct stream_lane *lane, int64_t size, struct buf *frames)
{
    lane->granted = MAX_OF(lane->granted, limit_of(stream, lane));
    struct stream_frame frame = {
        .address = stream->address,
        .lane = (enum lane)(lane - stream->lanes),
        .offset = lane->sent,
        .asks = lane->owes_question,
        .received = held_end(lane),
        .limit = lane->granted,
        .again = lane->owes_again,
    };
    if (size)
        frame.data =
            (struct buf){lane->unreceived.data + (lane->sent - lane->kept_from), (size_t)size};
    frame_encode(FRAME_STREAM, &frame, frames);
    lane->sent += size;
    lane->owes_answer = lane->owes_question = lane->owes_again = false;
}

static void keep_time(struct stream_lane *lane, int64_t now_ms)
{
    if (lane->received == put_end(lane)) {
        lane->ask_at = 0;
    } else if (!lane->ask_at || now_ms >= lane->ask_at) {
        lane->owes_question |= lane->ask_at != 0;
        lane->patience =
            lane->ask_at ? MIN_OF(2 * lane->patience, LONGEST_PATIENCE_MS) : FIRST_PATIENCE_MS;
        lane->ask_at = now_ms + lane->patience;
    }
}

/* Room is told in large steps, unless the next message cannot come without it. */
static bool has_room_to_tell(const struct stream *stream, const struct stream_lane *lane)
{
    return stream->is_heard && (limit_of(stream, lane) - lane->granted >= stream->window / 2 ||
                                (limit_of(stream, lane) > lane->granted &&
                                 lane->taken + next_size(lane) > lane->granted));
}

int64_t stream_speak(struct stream *stream, int64_t now_ms, struct buf *frames)
{
    int64_t next = INT64_MAX;
    for (struct stream_lane *lane = stream->lanes; lane < stream->lanes + LANES; lane++) {
        keep_time(lane, now_ms);
        for (int64_t end = MIN_OF(put_end(lane), lane->limit); lane->sent < end;)
            say(stream, lane, MIN_OF(end - lane->sent, LARGEST_DATA), frames);
        if (lane->owes_answer || lane->owes_question || lane->owes_again ||
            has_room_to_tell(stream, lane))
            say(stream, lane, 0, frames);
        next = lane->ask_at ? MIN_OF(next, lane->ask_at) : next;
    }
    return next;
}

bool stream_has_room(const struct stream *stream, enum lane lane)
{
    return put_end(&stream->lanes[lane]) - stream->lanes[lane].received < stream->window;
}

void stream_put(struct stream *stream, const struct message *message)
{
    struct buf *out = &stream->lanes[message_lane(message->kind)].unreceived;
    size_t start = out->size;
    uint32_t size = 0;
    buf_add(out, &size, sizeof size);
    codec_encode(&message_schema, message, 0, out);
    size = htobe32((uint32_t)(out->size - start - SIZE_BYTES));
    memcpy(out->data + start, &size, sizeof size);
}

void stream_put_data(struct stream *stream, enum message_kind kind, int64_t task, const void *bytes,
                     size_t size)
{
    struct message message;
    object_init(&message_schema, &message);
    message.kind = kind;
    message.task = task;
    message.data = (struct buf){(char *)bytes, size};
    stream_put(stream, &message);
}

bool stream_take(struct stream *stream, enum lane which, struct message *message)
{
    struct stream_lane *lane = &stream->lanes[which];
    int64_t size = next_size(lane);
    struct error ignored;
    stream->is_broken |= size > MESSAGE_LIMIT;
    if (stream->is_broken || !size || lane->taken + size > held_end(lane))
        return false;
    const char *body = lane->untaken.data + (lane->taken - lane->held_from) + SIZE_BYTES;
    object_init(&message_schema, message);
    stream->is_broken =
        !codec_decode(&message_schema, message, body, (size_t)size - SIZE_BYTES, &ignored) ||
        !object_check(&message_schema, message, &ignored);
    if (stream->is_broken)
        object_free(&message_schema, message);
    lane->taken += size;
    trim(&lane->untaken, &lane->held_from, lane->taken);
    return !stream->is_broken;
}

bool stream_is_delivered(const struct stream *stream)
{
    for (const struct stream_lane *lane = stream->lanes; lane < stream->lanes + LANES; lane++)
        if (lane->received < put_end(lane))
            return false;
    return true;
}

/* One end of the stream between a step's client and one node, by the rules in model/stream.h. It
 * does no I/O. A client has one for each of the step's parts.
 *
 * Each turn of a loop: stream_hear() what has come, stream_take() and stream_put() as there is
 * room, then stream_speak(), and write out what that gives. With no connection, throw that away. */
#pragma once

#include "model/stream.h"

/* One lane, both ways. Offsets count from the lane's start. */
struct stream_lane {
    struct buf unreceived; /* from `kept_from` on */
    int64_t kept_from;
    int64_t received; /* by the other end */
    int64_t sent;
    int64_t limit;
    int64_t ask_at; /* 0 while nothing is awaited */
    int64_t patience;

    struct buf untaken; /* from `held_from` on */
    int64_t held_from;
    int64_t taken;
    int64_t granted; /* the last limit that the other end was told */
    bool owes_answer;
    bool owes_question;
    bool has_gap;
    bool owes_again;
};

struct stream {
    struct stream_address address;
    int64_t window;
    struct stream_lane lanes[LANES];
    bool is_heard;
    bool is_broken; /* the other end has sent a message that cannot be read */
};

/* The window narrows as the step's `nodes` grow, to bound what one client has in flight. */
void stream_init(struct stream *stream, struct stream_address address, int64_t nodes);
void stream_free(struct stream *stream);
/* Call on each new connection. A usher calls it on its first too. */
void stream_reconnect(struct stream *stream);

void stream_hear(struct stream *stream, const struct stream_frame *frame);
/* Appends the FRAME_STREAMs that are due. Returns when to call it even if nothing happens, on the
 * clock of `now_ms`, or INT64_MAX. */
int64_t stream_speak(struct stream *stream, int64_t now_ms, struct buf *frames);

/* It always takes the message, so ask first for whatever can wait. */
bool stream_has_room(const struct stream *stream, enum lane lane);
void stream_put(struct stream *stream, const struct message *message);
/* The same for a kind that has only a task (or UNSET) and data. */
void stream_put_data(struct stream *stream, enum message_kind kind, int64_t task, const void *bytes,
                     size_t size);
/* The lane's next message, checked, for the caller to free. Not taking one holds the sender up. */
bool stream_take(struct stream *stream, enum lane lane, struct message *message);

/* Whether all that was put has been received. */
bool stream_is_delivered(const struct stream *stream);

/* An usher's connection to its agent, which it makes again whenever that is lost. */

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/switchboard.h"
#include "agent/usher_state.h"
#include "wire/frame.h"
#include "wire/socket.h"

enum { FIRST_RETRY_MS = 5, LONGEST_RETRY_MS = 250, READ_SIZE = 128 << 10 };

static void connect_line(struct usher *self, int64_t now)
{
    struct usher_line *line = &self->line;
    line->fd = socket_connect(line->folder);
    line->retry_ms = MIN_OF(MAX_OF(2 * line->retry_ms, FIRST_RETRY_MS), LONGEST_RETRY_MS);
    line->retry_at = now + line->retry_ms;
    if (line->fd >= 0)
        stream_reconnect(&self->stream);
}

void usher_line_open(struct usher *self)
{
    const struct part_status *part = &self->launch->record->status;
    const struct step_order *order = self->order;
    stream_init(&self->stream,
                (struct stream_address){part->job_id, part->run, order->id, order->index},
                order->nodes);
    self->line =
        (struct usher_line){text_format("%s/" SWITCHBOARD_FOLDER, self->launch->site->folder), -1};
}

static void hang_up(struct usher_line *line)
{
    close(line->fd);
    line->fd = -1;
    buf_clear(&line->unread);
    buf_clear(&line->unwritten);
}

static void flush(struct usher_line *line)
{
    if (!line->unwritten.size)
        return;
    ssize_t size =
        send(line->fd, line->unwritten.data, line->unwritten.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size > 0)
        buf_drop_front(&line->unwritten, (size_t)size);
    else if (errno != EAGAIN)
        hang_up(line);
}

/* Nothing more is said until the agent has taken the last, which bounds the buffer. */
int64_t usher_line_speak(struct usher *self, int64_t now)
{
    struct usher_line *line = &self->line;
    int64_t next = INT64_MAX;
    if (line->fd < 0 && now >= line->retry_at)
        connect_line(self, now);
    flush(line);
    if (line->fd >= 0 && !line->unwritten.size) {
        next = stream_speak(&self->stream, now, &line->unwritten);
        flush(line);
    }
    return line->fd < 0 ? line->retry_at : next;
}

static void take_frame(struct usher *self, const struct frame *frame)
{
    struct stream_frame piece;
    struct error ignored;
    if (frame_decode(frame, FRAME_STREAM, &piece, &ignored))
        stream_hear(&self->stream, &piece);
    object_free(&stream_frame_schema, &piece);
}

void usher_line_hear(struct usher *self)
{
    struct usher_line *line = &self->line;
    struct buf *unread = &line->unread;
    ssize_t size = recv(line->fd, buf_reserve(unread, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            hang_up(line);
        return;
    }
    line->retry_ms = 0;
    buf_resize(unread, unread->size + (size_t)size);
    size_t used = 0;
    struct frame frame;
    enum frame_result result;
    while ((result = frame_scan(unread->data + used, unread->size - used, &frame)) == FRAME_WHOLE) {
        take_frame(self, &frame);
        used += FRAME_HEADER + frame.size;
    }
    buf_drop_front(unread, used);
    if (result == FRAME_BAD)
        hang_up(line);
}

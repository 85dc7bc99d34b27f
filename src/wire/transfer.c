#include "wire/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "model/request.h"

enum { STALL_SECONDS = 60, ANSWER_LIMIT = VALUE_LIMIT + 1 };

static const char *const kind_words[] = {"summary", "value", "index", "file", NULL};

static const struct attr piece_attrs[] = {
    {ATTR(struct piece, 1, name, TEXT)},
    {ATTR(struct piece, 2, bytes, BYTES)},
    {ATTR(struct piece, 3, last, BOOL)},
    {ATTR(struct piece, 4, error, OBJECT), .schema = &error_schema},
};
const struct schema piece_schema = SCHEMA("piece", struct piece, piece_attrs);

static const struct attr fetch_attrs[] = {
    {ATTR(struct fetch, 1, kind, ENUM), .words = kind_words},
    {ATTR(struct fetch, 2, job_id, INT), .max = INT64_MAX / 2},
    {ATTR(struct fetch, 3, set, TEXT)},
    {ATTR(struct fetch, 4, names, STRINGS)},
    {ATTR(struct fetch, 5, hash, TEXT)},
};
const struct schema fetch_schema = SCHEMA("fetch", struct fetch, fetch_attrs);

void pieces_encode(const char *name, const char *bytes, size_t size, struct buf *out)
{
    size_t done = 0;
    do {
        size_t length = MIN_OF(size - done, PIECE_SIZE);
        struct piece piece = {(char *)name, {(char *)bytes + done, length}, done + length == size};
        frame_encode(FRAME_PIECE, &piece, out);
        done += length;
    } while (done < size);
}

void transfer_prepare(int fd)
{
    const struct timeval stall = {.tv_sec = STALL_SECONDS};
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &stall, sizeof stall);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &stall, sizeof stall);
}

/* Counts what one send or receive has moved. */
static bool advance(ssize_t moved, size_t *done, struct error *err)
{
    if (moved == 0 || (moved < 0 && errno != EINTR))
        return FAIL(err, ERR_UNREACHABLE, "the transfer broke off: %s; try again",
                    moved ? strerror(errno) : "the other side hung up");
    *done += moved > 0 ? (size_t)moved : 0;
    return true;
}

bool transfer_send(int fd, enum frame_type type, const void *message, struct error *err)
{
    struct buf frame = {0};
    bool ok = true;
    frame_encode(type, message, &frame);
    for (size_t done = 0; ok && done < frame.size;)
        ok = advance(send(fd, frame.data + done, frame.size - done, MSG_NOSIGNAL), &done, err);
    buf_free(&frame);
    return ok;
}

static bool receive(int fd, size_t size, struct buf *in, struct error *err)
{
    char *area = buf_reserve(in, size);
    for (size_t done = 0; done < size;)
        if (!advance(recv(fd, area + done, size - done, MSG_WAITALL), &done, err))
            return false;
    buf_resize(in, in->size + size);
    return true;
}

static bool is_welcome(const struct frame *frame, struct error *err)
{
    struct error why;
    return frame->type != FRAME_AWAY || (frame_decode(frame, FRAME_AWAY, &why, err) &&
                                         FAIL(err, ERR_UNREACHABLE, "%s", why.text));
}

bool transfer_receive(int fd, enum frame_type type, void *message, struct error *err)
{
    struct buf in = {0};
    struct frame frame;
    object_init(frame_schema(type), message);
    bool ok = receive(fd, FRAME_HEADER, &in, err) &&
              (frame_scan(in.data, in.size, &frame) != FRAME_BAD ||
               FAIL(err, ERR_PROTOCOL, "the transfer cannot be understood")) &&
              receive(fd, frame.size, &in, err) &&
              frame_scan(in.data, in.size, &frame) == FRAME_WHOLE && is_welcome(&frame, err) &&
              frame_decode(&frame, type, message, err);
    buf_free(&in);
    return ok;
}

bool transfer_fetch(int fd, const struct fetch *fetch, struct buf *answer, struct error *err)
{
    bool ok = transfer_send(fd, FRAME_FETCH, fetch, err);
    for (bool last = false; ok && !last;) {
        struct piece piece;
        ok = transfer_receive(fd, FRAME_PIECE, &piece, err);
        if (ok && piece.error.code != ERR_NONE) {
            *err = piece.error;
            ok = false;
        }
        ok = ok && (answer->size + piece.bytes.size <= ANSWER_LIMIT ||
                    FAIL(err, ERR_PROTOCOL, "the answer is longer than any value"));
        if (ok && piece.bytes.size)
            buf_add(answer, piece.bytes.data, piece.bytes.size);
        last = piece.last;
        object_free(&piece_schema, &piece);
    }
    return ok;
}

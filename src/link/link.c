#include "link/link.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "link/tls.h"

enum { READ_SIZE = 65536 };

struct pending_write {
    uv_write_t request;
    struct buf bytes;
};

static struct {
    VEC_FIELDS(struct link *);
} with_queues;

static uv_stream_t *stream_of(struct link *link)
{
    return (uv_stream_t *)&link->pipe;
}

bool link_is_closing(const struct link *link)
{
    return uv_is_closing((const uv_handle_t *)&link->pipe);
}

struct link *link_new(uv_loop_t *loop, const struct link_handler *handler, void *owner)
{
    struct link *link = mem_alloc(1, sizeof *link);
    *link = (struct link){.owner = owner, .handler = handler, .paused = true};
    uv_pipe_init(loop, &link->pipe, 0);
    link->pipe.data = link;
    return link;
}

struct link *link_adopt(uv_loop_t *loop, const struct link_handler *handler, void *owner, int fd)
{
    struct link *link = link_new(loop, handler, owner);
    if (uv_pipe_open(&link->pipe, fd) != 0) {
        close(fd);
        link_close(link);
    }
    return link;
}

struct link *link_new_tls(uv_loop_t *loop, const struct link_handler *handler, void *owner,
                          struct tls *tls)
{
    struct link *link = mem_alloc(1, sizeof *link);
    *link = (struct link){.owner = owner, .handler = handler, .tls = tls, .paused = true};
    uv_tcp_init(loop, &link->tcp);
    uv_tcp_nodelay(&link->tcp, true);
    link->tcp.data = link;
    return link;
}

static bool count_hoarded(struct link *link, size_t size)
{
    struct hoard *hoard = link->hoard;
    bool grew = size > link->hoarded;
    if (hoard)
        hoard->size = hoard->size - link->hoarded + size;
    link->hoarded = size;
    return !hoard || !grew || hoard->size <= hoard->limit;
}

static void on_closed(uv_handle_t *handle)
{
    struct link *link = handle->data;
    count_hoarded(link, 0);
    links_flush(); /* so that no list names it */
    if (link->handler)
        link->handler->on_close(link);
    tls_free(link->tls);
    buf_free(&link->input);
    free(link);
}

void link_close(struct link *link)
{
    if (!link_is_closing(link))
        uv_close((uv_handle_t *)&link->pipe, on_closed);
}

void link_abandon(struct link *link)
{
    link->handler = NULL;
    link_close(link);
}

int link_detach(struct link *link)
{
    int fd = -1;
    if (uv_fileno((uv_handle_t *)&link->pipe, &fd) == 0)
        fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    link_close(link);
    return fd;
}

static void deliver(struct link *link)
{
    size_t used = 0;
    link->delivering = true;
    while (!link->paused && !link_is_closing(link) && used < link->input.size) {
        struct frame frame;
        enum frame_result result =
            frame_scan(link->input.data + used, link->input.size - used, &frame);
        if (result == FRAME_BAD)
            link_close(link);
        if (result != FRAME_WHOLE)
            break;
        used += FRAME_HEADER + frame.size;
        link->handler->on_frame(link, &frame);
    }
    link->delivering = false;
    buf_drop_front(&link->input, used);
    if (link->input.size == 0)
        buf_free(&link->input);
    if (!count_hoarded(link, link->input.size))
        link_close(link);
}

static void on_written(uv_write_t *request, int status)
{
    struct pending_write *write = CONTAINER_OF(request, struct pending_write, request);
    if (status != 0)
        link_close(request->handle->data);
    buf_free(&write->bytes);
    free(write);
}

/* Most writes are taken whole, and then need no request and no callback. */
static void write_out(struct link *link, struct buf *bytes)
{
    uv_buf_t area = uv_buf_init(bytes->data, (unsigned)bytes->size);
    int taken = link_is_closing(link) || !area.len ? (int)area.len
                                                   : uv_try_write(stream_of(link), &area, 1);
    if (taken > 0)
        area = uv_buf_init(area.base + taken, (unsigned)(area.len - (size_t)taken));
    if (area.len == 0) {
        buf_free(bytes);
        return;
    }
    struct pending_write *write = mem_alloc(1, sizeof *write);
    write->bytes = *bytes;
    *bytes = (struct buf){0};
    if (uv_write(&write->request, stream_of(link), &area, 1, on_written) != 0) {
        buf_free(&write->bytes);
        free(write);
        link_close(link);
    }
}

static bool take_in(struct link *link, const char *bytes, size_t size)
{
    struct buf answer = {0};
    link->received += size;
    if (link->allowance && link->received > link->allowance)
        return false;
    if (!link->tls) {
        buf_add(&link->input, bytes, size);
        return true;
    }
    bool ok = tls_open(link->tls, bytes, size, &link->input, &answer);
    write_out(link, &answer);
    return ok;
}

/* One loop runs in a process, and each read is used before the next, so one area serves all. */
void link_lend_area(uv_handle_t *handle, size_t wanted, uv_buf_t *area)
{
    static char bytes[READ_SIZE];
    *area = uv_buf_init(bytes, sizeof bytes);
}

/* A paused link goes on reading until bytes come, so that it sees the other side hang up. */
static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *area)
{
    struct link *link = stream->data;
    if (size < 0 || (size > 0 && !take_in(link, area->base, (size_t)size))) {
        link_close(link);
    } else if (size > 0) {
        if (link->paused)
            uv_read_stop(stream);
        deliver(link);
    }
}

void link_pause(struct link *link)
{
    link->paused = true;
}

void link_resume(struct link *link)
{
    if (link_is_closing(link))
        return;
    link->paused = false;
    int status = uv_read_start(stream_of(link), link_lend_area, on_read);
    if (status != 0 && status != UV_EALREADY)
        link_close(link);
    else if (!link->delivering)
        deliver(link);
}

static void seal_and_write(struct link *link, struct buf *frames)
{
    struct buf sealed = {0};
    if (link->tls && !link_is_closing(link) && !tls_seal(link->tls, frames, &sealed))
        link_close(link);
    write_out(link, link->tls ? &sealed : frames);
    buf_free(frames);
}

static void flush(struct link *link)
{
    if (link->queued.size)
        seal_and_write(link, &link->queued);
}

void link_send(struct link *link, struct buf *frames)
{
    flush(link);
    seal_and_write(link, frames);
}

void link_queue(struct link *link, struct buf *frames)
{
    if (link->queued.size) {
        buf_add(&link->queued, frames->data, frames->size);
    } else if (frames->size && !link_is_closing(link)) {
        *VEC_ADD(&with_queues) = link;
        link->queued = *frames;
        *frames = (struct buf){0};
    }
    buf_free(frames);
}

void links_flush(void)
{
    VEC_EACH (link, &with_queues)
        flush(*link);
    with_queues.count = 0;
}

void link_send_message(struct link *link, enum frame_type type, const void *message)
{
    struct buf frame = {0};
    frame_encode(type, message, &frame);
    link_send(link, &frame);
}

size_t link_backlog(const struct link *link)
{
    return uv_stream_get_write_queue_size((const uv_stream_t *)&link->pipe);
}

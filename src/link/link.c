#include "link/link.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "link/tls.h"

enum { READ_SIZE = 65536, TURN_NS = USER_TURN_MS * 1000000 };

struct pending_write {
    uv_write_t request;
    struct buf bytes;
};

static struct {
    VEC_FIELDS(struct link *);
} with_queues;

/* The links whose frames wait for a turn. `server` runs while there are any. */
static struct {
    struct fair_line line;
    uv_idle_t *server;
} turns;

static void deliver(struct link *link);

static uv_stream_t *stream_of(struct link *link)
{
    return (uv_stream_t *)&link->pipe;
}

bool link_is_closing(const struct link *link)
{
    return uv_is_closing((const uv_handle_t *)&link->pipe);
}

struct link *link_adopt(uv_loop_t *loop, const struct link_handler *handler, void *owner, int fd)
{
    struct link *link = mem_alloc(1, sizeof *link);
    *link = (struct link){.owner = owner, .handler = handler, .paused = true};
    uv_pipe_init(loop, &link->pipe, 0);
    link->pipe.data = link;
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

void link_set_ration(struct link *link, struct ration *ration)
{
    link->ration = ration;
    if (ration)
        ration->descriptors++;
}

static void on_closed(uv_handle_t *handle)
{
    struct link *link = handle->data;
    fair_leave(&link->turn);
    ration_hold(link->ration, &link->unread, 0);
    if (link->ration)
        link->ration->descriptors--;
    links_flush(); /* so that no list names it */
    if (link->handler)
        link->handler->on_close(link);
    ration_release(link->ration);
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

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void serve_turns(uv_idle_t *server)
{
    uint64_t end = uv_hrtime() + TURN_NS;
    for (struct fair_place *next; uv_hrtime() < end && (next = fair_take(&turns.line));) {
        struct link *link = CONTAINER_OF(next, struct link, turn);
        link->has_turn = true;
        if (link->paused)
            deliver(link);
        else
            link_resume(link);
    }
    if (turns.line.places.count == 0) {
        uv_close((uv_handle_t *)server, free_handle);
        turns.server = NULL;
    }
}

static void await_turn(struct link *link)
{
    fair_join(&turns.line, &link->turn, &link->ration->frames);
    if (turns.server)
        return;
    turns.server = mem_alloc(1, sizeof *turns.server);
    uv_idle_init(link->pipe.loop, turns.server);
    uv_idle_start(turns.server, serve_turns);
}

/* False if it must wait. The loop's time stands still within a turn. */
static bool hand_over(struct link *link, const struct frame *frame)
{
    struct ration *ration = link->ration;
    if (ration && ration->turn != uv_now(link->pipe.loop)) {
        ration->turn = uv_now(link->pipe.loop);
        ration->spent_ns = 0;
    }
    if (ration && !link->has_turn && (ration->frames || ration->spent_ns >= TURN_NS)) {
        await_turn(link);
        return false;
    }
    uint64_t began = ration ? uv_hrtime() : 0;
    link->has_turn = false;
    link->handler->on_frame(link, frame);
    if (ration)
        ration->spent_ns += uv_hrtime() - began;
    return true;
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
        if (result != FRAME_WHOLE || !hand_over(link, &frame))
            break;
        used += FRAME_HEADER + frame.size;
    }
    link->delivering = false;
    buf_drop_front(&link->input, used);
    if (link->input.size == 0)
        buf_free(&link->input);
    if (!ration_hold(link->ration, &link->unread, link->input.size) ||
        (link->has_ended && !link->turn.line))
        link_close(link);
}

static void on_written(uv_write_t *request, int status)
{
    struct pending_write *write = CONTAINER_OF(request, struct pending_write, request);
    struct link *link = request->handle->data;
    ration_hold(link->ration, &link->unsent, link->unsent - write->bytes.size);
    if (status != 0)
        link_close(link);
    else if (link->on_written && !link_is_closing(link))
        link->on_written(link->writer, write->bytes.size);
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
    } else if (!ration_hold(link->ration, &link->unsent, link->unsent + write->bytes.size)) {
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
    if (size < 0 && link->turn.line) {
        link->has_ended = true;
        uv_read_stop(stream);
    } else if (size < 0 || (size > 0 && !take_in(link, area->base, (size_t)size))) {
        link_close(link);
    } else if (size > 0) {
        if (link->paused || link->turn.line)
            uv_read_stop(stream);
        deliver(link);
    }
}

void link_pause(struct link *link)
{
    link->paused = true;
}

/* It reads no more while what it has read must wait, or each frame that it took would bring many.
 */
void link_resume(struct link *link)
{
    link->paused = false;
    if (!link->delivering && !link_is_closing(link))
        deliver(link);
    if (link_is_closing(link) || link->has_ended ||
        ((link->paused || link->turn.line) && link->input.size))
        return;
    int status = uv_read_start(stream_of(link), link_lend_area, on_read);
    if (status != 0 && status != UV_EALREADY)
        link_close(link);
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

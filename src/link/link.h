/* A daemon's connection: whole messages over a libuv stream, never blocking. */
#pragma once

#include <uv.h>

#include "wire/frame.h"

struct link;
struct tls;

struct link_handler {
    /* The frame is valid only during the call. */
    void (*on_frame)(struct link *link, const struct frame *frame);
    /* The last call, made once, from the loop, whichever side closed. The link is then freed. */
    void (*on_close)(struct link *link);
};

/* What several links may hold together of frames that they have not yet delivered. */
struct hoard {
    size_t size;
    size_t limit;
};

struct link {
    void *owner;
    const struct link_handler *handler;
    union {
        uv_pipe_t pipe;
        uv_tcp_t tcp;
    };
    struct tls *tls;  /* NULL within a host */
    size_t received;  /* all the bytes so far */
    size_t allowance; /* if not 0, it closes once it has received more */
    struct hoard
        *hoard; /* if any, the link that overfills it closes; it must last until on_close */
    size_t hoarded;
    struct buf input;
    struct buf queued;
    bool paused;
    bool delivering;
};

/* The caller connects `pipe` with uv_accept() or uv_pipe_open(), then calls link_resume(). */
struct link *link_new(uv_loop_t *loop, const struct link_handler *handler, void *owner);
/* Takes over the descriptor of a Unix socket, and has `owner` hear of any failure by on_close. */
struct link *link_adopt(uv_loop_t *loop, const struct link_handler *handler, void *owner, int fd);
/* As link_new(), but the caller connects `tcp`. It takes over `tls`. */
struct link *link_new_tls(uv_loop_t *loop, const struct link_handler *handler, void *owner,
                          struct tls *tls);
/* Closes it, and calls its handler no more. */
void link_abandon(struct link *link);
bool link_is_closing(const struct link *link);
void link_close(struct link *link);
/* Closes the link, but not its socket, which the caller gets; -1 on failure. */
int link_detach(struct link *link);

/* A paused link delivers no frames, and stops reading once more input arrives. */
void link_pause(struct link *link);
void link_resume(struct link *link);

/* Takes the contents of `frames`. On a link that is closing, they are dropped. */
void link_send(struct link *link, struct buf *frames);
void link_send_message(struct link *link, enum frame_type type, const void *message);
/* As link_send(), but the frames may wait for links_flush(), so that many share one write. */
void link_queue(struct link *link, struct buf *frames);
/* Call it before the loop sleeps. */
void links_flush(void);
/* Bytes that the other side has not taken yet. */
size_t link_backlog(const struct link *link);

/* For uv_read_start(): the area is good until the next read. */
void link_lend_area(uv_handle_t *handle, size_t wanted, uv_buf_t *area);

/* A daemon's connection: whole messages over a libuv stream, never blocking. */
#pragma once

#include <uv.h>

#include "wire/frame.h"

struct link;

struct link_handler {
    /* The frame is valid only during the call. */
    void (*on_frame)(struct link *link, const struct frame *frame);
    /* The last call, made once, from the loop, whichever side closed. The link is then freed. */
    void (*on_close)(struct link *link);
};

struct link {
    void *owner;
    const struct link_handler *handler;
    uv_pipe_t pipe;
    struct buf input;
    bool paused;
    bool delivering;
};

/* The caller connects `pipe` with uv_accept() or uv_pipe_open(), then calls link_resume(). */
struct link *link_new(uv_loop_t *loop, const struct link_handler *handler, void *owner);
void link_close(struct link *link);
/* Closes the link, but not its socket, which the caller gets; -1 on failure. */
int link_detach(struct link *link);

/* A paused link delivers no frames, and stops reading once more input arrives. */
void link_pause(struct link *link);
void link_resume(struct link *link);

/* Takes the contents of `frames`. On a link that is closing, they are dropped. */
void link_send(struct link *link, struct buf *frames);
/* Bytes that the other side has not taken yet. */
size_t link_backlog(const struct link *link);

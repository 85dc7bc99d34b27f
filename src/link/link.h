/* A daemon's connection: whole messages over a libuv stream, never blocking. */
#pragma once

#include <uv.h>

#include "base/fair_line.h"
#include "link/ration.h"
#include "wire/frame.h"

struct link;
struct tls;

struct link_handler {
    /* The frame is valid only during the call. */
    void (*on_frame)(struct link *link, const struct frame *frame);
    /* The last call, made once, from the loop, whichever side closed. The link is then freed. */
    void (*on_close)(struct link *link);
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
    struct ration *ration;
    size_t unread; /* these two are what it holds of the ration */
    size_t unsent;
    struct fair_place turn; /* while a frame waits for one */
    /* If set, it hears of each write that had to wait, once that is done. */
    void (*on_written)(void *writer, size_t size);
    void *writer;
    struct buf input;
    struct buf queued;
    bool paused;
    bool delivering;
    bool has_turn;
    bool has_ended; /* it closes once the frame that waits has had its turn */
};

/* Takes over the descriptor of a Unix socket, and has `owner` hear of any failure by on_close.
 * Follow with link_resume(). */
struct link *link_adopt(uv_loop_t *loop, const struct link_handler *handler, void *owner, int fd);
/* The caller connects `tcp`. It takes over `tls`. */
struct link *link_new_tls(uv_loop_t *loop, const struct link_handler *handler, void *owner,
                          struct tls *tls);
/* Takes over the reference, which may be NULL. The link closes if its unread and unsent bytes
 * overfill the ration. Once the ration's frames have taken USER_TURN_MS of one turn of the loop,
 * the rest wait for later turns, in a fair line. */
void link_set_ration(struct link *link, struct ration *ration);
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

/* A connection that a job or a step is tied to (model/step.h). It never blocks. When it is lost it
 * is made again, and its request is repeated, for as long as it takes: the work goes on meanwhile,
 * and giving up would end it. BERTH_RETRY_SECONDS sets a limit. */
#pragma once

#include <poll.h>

#include "model/request.h"
#include "wire/frame.h"

#define NEVER INT64_MAX

struct tie {
    struct request request; /* the owner may change it between connections */
    /* It may take the reply's contents. Giving up is told as a reply with ERR_UNREACHABLE. */
    void (*on_reply)(struct tie *tie, struct reply *reply);
    void (*on_stream)(struct tie *tie, const struct frame *frame); /* may be NULL */
    struct buf out;   /* for frames to the server, once it `is_answered` */
    bool is_answered; /* on the present connection */

    bool is_open;
    int fd;
    struct buf in;
    int64_t lost_at; /* 0 while the server is in touch */
    int64_t retry_at;
    int64_t pause_ms;
    bool told_of_loss;
    struct error cause;
    struct tie *next;
};

/* Sends the request, on the connection that it has if it is open. */
void tie_ask(struct tie *tie);
/* Hangs up. It may be called from `on_reply`, and again. */
void tie_close(struct tie *tie);
void tie_free(struct tie *tie);
bool tie_is_lost(const struct tie *tie);

enum { MOST_OTHER_POLLS = 2 };

/* Waits for any open tie, for `others`, or for a signal, until `deadline` on the steady clock. Then
 * serves the ties. */
void ties_wait(struct pollfd *others, size_t count, int64_t deadline);

/* How long to try to reach the server, in milliseconds, or NEVER. */
int64_t tie_patience_ms(void);

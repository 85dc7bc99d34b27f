#include "cli/shared/step_tie.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/home.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/interrupts.h"
#include "cli/shared/terminal.h"
#include "command/report.h"
#include "wire/socket.h"

enum {
    MOST_TIES = 2, /* a job and its step */
    READ_SIZE = 256 << 10,
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 200,
    SLOW_PAUSE_MS = 1000, /* once the server has been away for SILENT_MS */
    SILENT_MS = 15000,
};

static struct tie *open_ties;

int64_t tie_patience_ms(void)
{
    int64_t seconds;
    if (!number_parse(text_or(getenv("BERTH_RETRY_SECONDS"), ""), &seconds) || seconds > INT32_MAX)
        return NEVER;
    return 1000 * MAX_OF(seconds, 0);
}

static void disconnect(struct tie *tie)
{
    if (tie->fd >= 0)
        close(tie->fd);
    tie->fd = -1;
    tie->is_answered = false;
    buf_clear(&tie->out);
}

void tie_close(struct tie *tie)
{
    if (!tie->is_open)
        return;
    disconnect(tie);
    tie->is_open = false;
    struct tie **link = &open_ties;
    while (*link != tie)
        link = &(*link)->next;
    *link = tie->next;
}

void tie_free(struct tie *tie)
{
    tie_close(tie);
    request_free(&tie->request);
    buf_free(&tie->in);
    buf_free(&tie->out);
}

bool tie_is_lost(const struct tie *tie)
{
    return tie->lost_at != 0;
}

static void give_up(struct tie *tie)
{
    struct reply reply;
    object_init(&reply_schema, &reply);
    error_set(&reply.error, ERR_UNREACHABLE, "", "lost the server: %s", tie->cause.text);
    tie_close(tie);
    tie->on_reply(tie, &reply);
    reply_free(&reply);
}

static void note_loss(struct tie *tie)
{
    int64_t now = clock_steady_ms();
    disconnect(tie);
    if (!tie->lost_at) {
        tie->lost_at = now;
        tie->pause_ms = FIRST_PAUSE_MS;
    }
    bool is_long = now - tie->lost_at >= SILENT_MS;
    tie->retry_at = now + (is_long ? SLOW_PAUSE_MS : tie->pause_ms);
    tie->pause_ms = MIN_OF(2 * tie->pause_ms, LONGEST_PAUSE_MS);
    if (now - tie->lost_at >= tie_patience_ms()) {
        give_up(tie);
    } else if (is_long && !tie->told_of_loss && tie == open_ties) {
        tie->told_of_loss = true;
        report("%s: cannot reach the server (%s); still trying", program_invocation_short_name,
               tie->cause.text);
        fputs(terminal_is_raw() ? "\r" : "", stderr);
    }
}

static void fail(struct tie *tie, int cause)
{
    error_set(&tie->cause, ERR_UNREACHABLE, "", "%s",
              cause == ENOENT ? "it is not running" : strerror(cause));
    note_loss(tie);
}

/* A failure shows on the reading side, after whatever the server said last. */
static void transmit(struct tie *tie)
{
    struct buf *out = &tie->out;
    ssize_t sent = out->size ? send(tie->fd, out->data, out->size, MSG_NOSIGNAL | MSG_DONTWAIT) : 0;
    if (sent > 0)
        buf_drop_front(out, (size_t)sent);
}

/* It is sent at once, since until then the server cannot tell that this process has died. */
static void connect_and_ask(struct tie *tie)
{
    if (tie->fd < 0) {
        char *home = home_find();
        tie->fd = socket_connect(home);
        int cause = errno;
        free(home);
        if (tie->fd < 0) {
            fail(tie, cause);
            return;
        }
        buf_clear(&tie->in);
        tie->retry_at = clock_steady_ms() + SLOW_PAUSE_MS;
    }
    frame_encode(FRAME_REQUEST, &tie->request, &tie->out);
    transmit(tie);
}

void tie_ask(struct tie *tie)
{
    if (!tie->is_open) {
        tie->is_open = true;
        tie->fd = -1;
        tie->next = open_ties;
        open_ties = tie;
    }
    tie->is_answered = false;
    connect_and_ask(tie);
}

static void note_contact(struct tie *tie)
{
    tie->lost_at = 0;
    tie->told_of_loss = false;
}

static void hear(struct tie *tie, const struct frame *frame)
{
    struct reply reply;
    struct error err;
    if (frame->type == FRAME_STREAM) {
        if (tie->on_stream)
            tie->on_stream(tie, frame);
    } else if (frame->type == FRAME_AWAY) {
        frame_decode(frame, FRAME_AWAY, &tie->cause, &err);
        note_loss(tie);
    } else {
        if (!frame_decode(frame, FRAME_REPLY, &reply, &err))
            reply.error = err;
        note_contact(tie);
        tie->is_answered = true;
        tie->on_reply(tie, &reply);
        reply_free(&reply);
    }
}

static void receive(struct tie *tie)
{
    struct buf *in = &tie->in;
    ssize_t got = recv(tie->fd, buf_reserve(in, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR))
            fail(tie, got == 0 ? ECONNRESET : errno);
        return;
    }
    buf_resize(in, in->size + (size_t)got);
    size_t used = 0;
    struct frame frame;
    enum frame_result result = FRAME_WHOLE;
    while (tie->fd >= 0 &&
           (result = frame_scan(in->data + used, in->size - used, &frame)) == FRAME_WHOLE) {
        used += FRAME_HEADER + frame.size;
        hear(tie, &frame);
    }
    buf_drop_front(in, used);
    if (result == FRAME_BAD)
        fail(tie, EPROTO);
}

/* A request may rightly go unanswered for days, so a connection that lasts counts as contact. */
static void mend(struct tie *tie)
{
    if (!tie->lost_at || clock_steady_ms() < tie->retry_at)
        return;
    if (tie->fd < 0)
        connect_and_ask(tie);
    else
        note_contact(tie);
}

void ties_wait(struct pollfd *others, size_t count, int64_t deadline)
{
    struct pollfd polls[MOST_OTHER_POLLS + MOST_TIES + 1];
    struct tie *ties[MOST_TIES];
    size_t tied = 0;
    for (size_t i = 0; i < count; i++)
        polls[i] = others[i];
    for (struct tie *tie = open_ties; tie && tied < MOST_TIES; tie = tie->next, tied++) {
        if (tie->fd >= 0)
            transmit(tie);
        if (tie->lost_at)
            deadline = MIN_OF(deadline, tie->retry_at);
        ties[tied] = tie;
        polls[count + tied] = (struct pollfd){tie->fd, tie->out.size ? POLLIN | POLLOUT : POLLIN};
    }
    polls[count + tied] = (struct pollfd){interrupts_fd(), POLLIN};
    int64_t wait_ms = MAX_OF(deadline - clock_steady_ms(), 0);
    poll(polls, count + tied + 1, wait_ms > INT32_MAX ? -1 : (int)wait_ms);
    for (size_t i = 0; i < count; i++)
        others[i].revents = polls[i].revents;
    for (size_t i = 0; i < tied; i++) {
        if (ties[i]->is_open && polls[count + i].revents & ~POLLOUT)
            receive(ties[i]);
        if (ties[i]->is_open)
            mend(ties[i]);
    }
}

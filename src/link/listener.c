#include "link/listener.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"

enum { AT_ONCE = 64, REST_MS = 50 };

struct listener {
    listener_accept *on_accept;
    void *context;
    int fd;
    uv_poll_t poll;
    uv_timer_t rest;
    uint64_t quiet_until; /* in the log */
};

static void on_knock(uv_poll_t *poll, int status, int events);

static void watch(uv_timer_t *rest)
{
    uv_poll_start(&CONTAINER_OF(rest, struct listener, rest)->poll, UV_READABLE, on_knock);
}

/* The socket stays readable, so the loop would spin. Callers wait in its queue meanwhile. */
static void rest(struct listener *listener, const char *cause)
{
    uint64_t now = uv_now(listener->poll.loop);
    if (now >= listener->quiet_until) {
        log_line("cannot take a connection: %s", cause);
        listener->quiet_until = now + 1000;
    }
    uv_poll_stop(&listener->poll);
    uv_timer_start(&listener->rest, watch, REST_MS, 0);
}

/* Any other error belongs to the one connection, and has used it up. */
static bool will_recur(int cause)
{
    return cause == EMFILE || cause == ENFILE || cause == ENOBUFS || cause == ENOMEM ||
           cause == EINVAL || cause == EACCES;
}

/* After an error, libuv has stopped the handle. */
static void on_knock(uv_poll_t *poll, int status, int events)
{
    struct listener *listener = poll->data;
    int fd = 0;
    for (int i = 0; i < AT_ONCE && fd >= 0; i++)
        if ((fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0)
            listener->on_accept(listener->context, fd);
    if (status != 0 || (fd < 0 && will_recur(errno)))
        rest(listener, status != 0 ? uv_strerror(status) : strerror(errno));
}

struct listener *listener_open(uv_loop_t *loop, int fd, listener_accept *on_accept, void *context)
{
    struct listener *listener = mem_alloc(1, sizeof *listener);
    *listener = (struct listener){on_accept, context, fd};
    int status = uv_poll_init(loop, &listener->poll, fd);
    if (status != 0) {
        free(listener);
        close(fd);
        errno = -status;
        return NULL;
    }
    uv_timer_init(loop, &listener->rest);
    listener->poll.data = listener->rest.data = listener;
    watch(&listener->rest);
    return listener;
}

static void on_closed(uv_handle_t *handle)
{
    struct listener *listener = handle->data;
    bool is_last = listener->fd < 0;
    if (!is_last)
        close(listener->fd);
    listener->fd = -1;
    if (is_last)
        free(listener);
}

void listener_close(struct listener *listener)
{
    if (!listener)
        return;
    uv_close((uv_handle_t *)&listener->poll, on_closed);
    uv_close((uv_handle_t *)&listener->rest, on_closed);
}

#include "link/door.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "wire/frame.h"
#include "wire/socket.h"

enum { AT_ONCE = 64, REST_MS = 1000 };

struct listening {
    struct door *door;
    int fd;
    uv_poll_t poll;
    uv_timer_t rest;
};

static void on_knock(uv_poll_t *poll, int status, int events);

static void watch(uv_timer_t *rest)
{
    uv_poll_start(&CONTAINER_OF(rest, struct listening, rest)->poll, UV_READABLE, on_knock);
}

static void let_in(const struct door *door, int fd)
{
    struct ucred ids;
    socklen_t size = sizeof ids;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &ids, &size) == 0)
        names_ask(door->names, ids.uid, ids.gid,
                  (struct asker){door->on_caller, door->context, fd});
    else
        close(fd);
}

/* Out of descriptors, the socket would stay readable and the loop would spin. */
static void on_knock(uv_poll_t *poll, int status, int events)
{
    struct listening *listening = CONTAINER_OF(poll, struct listening, poll);
    int fd = 0;
    for (int i = 0; i < AT_ONCE && fd >= 0; i++)
        if ((fd = accept4(listening->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0)
            let_in(listening->door, fd);
    if (fd < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        log_line("cannot take a connection: %s", strerror(errno));
        uv_poll_stop(poll);
        uv_timer_start(&listening->rest, watch, REST_MS, 0);
    }
}

bool door_open(struct door *door, const char *folder, struct error *err)
{
    int fd = socket_listen(folder);
    if (fd < 0)
        return FAIL_ERRNO(err, "cannot make a socket in %s", folder);
    door_close(door);
    struct listening *listening = door->listening = mem_alloc(1, sizeof *listening);
    *listening = (struct listening){door, fd};
    uv_poll_init(door->names->loop, &listening->poll, fd);
    uv_timer_init(door->names->loop, &listening->rest);
    watch(&listening->rest);
    return true;
}

static void on_closed(uv_handle_t *handle)
{
    struct listening *listening = handle->data;
    bool is_last = listening->fd < 0;
    if (!is_last)
        close(listening->fd);
    listening->fd = -1;
    if (is_last)
        free(listening);
}

void door_close(struct door *door)
{
    struct listening *listening = door->listening;
    if (!listening)
        return;
    door->listening = NULL;
    listening->poll.data = listening->rest.data = listening;
    uv_close((uv_handle_t *)&listening->poll, on_closed);
    uv_close((uv_handle_t *)&listening->rest, on_closed);
}

void door_turn_away(int fd, const struct error *why)
{
    struct buf frame = {0};
    frame_encode(FRAME_AWAY, why, &frame);
    send(fd, frame.data, frame.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(fd);
    buf_free(&frame);
}

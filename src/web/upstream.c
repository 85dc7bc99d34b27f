#include "web/upstream.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/home.h"
#include "wire/frame.h"

enum { ANSWER_SECONDS = 30, READ_SIZE = 65536 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static struct sockaddr_un door = {.sun_family = AF_UNIX};

void turn_take(void)
{
    pthread_mutex_lock(&turn);
}

void turn_give_up(void)
{
    pthread_mutex_unlock(&turn);
}

bool upstream_open(struct error *err)
{
    int fd = open(HOME_SOCKET, O_PATH | O_CLOEXEC);
    snprintf(door.sun_path, sizeof door.sun_path, "/proc/self/fd/%d", fd);
    return fd >= 0 || FAIL_ERRNO(err, "cannot find " HOME_SOCKET);
}

static bool reach(struct upstream *upstream)
{
    static const struct timeval patience = {ANSWER_SECONDS};
    if (upstream->fd >= 0)
        return true;
    int fd = upstream->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
           setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
           connect(fd, (const struct sockaddr *)&door, sizeof door) == 0;
}

static bool receive(int fd, struct buf *in, struct frame *frame)
{
    enum frame_result result;
    while ((result = frame_scan(in->data, in->size, frame)) == FRAME_PARTIAL) {
        ssize_t got = recv(fd, buf_reserve(in, READ_SIZE), READ_SIZE, 0);
        if (got <= 0)
            return false;
        buf_resize(in, in->size + (size_t)got);
    }
    return result == FRAME_WHOLE;
}

bool upstream_call(struct upstream *upstream, const struct request *request, struct reply *reply)
{
    struct request borne = *request;
    struct buf out = {0};
    struct buf in = {0};
    struct frame frame;
    struct error err = {0};
    borne.bearer = upstream->bearer;
    frame_encode(FRAME_REQUEST, &borne, &out);
    turn_give_up();
    bool answered = reach(upstream) && fd_write_all(upstream->fd, out.data, out.size) &&
                    receive(upstream->fd, &in, &frame);
    turn_take();
    object_init(&reply_schema, reply);
    if (!answered || frame.type == FRAME_AWAY)
        error_set(&err, ERR_UNREACHABLE, "", "the server is not answering: try again shortly");
    else
        frame_decode(&frame, FRAME_REPLY, reply, &err);
    if (err.code != ERR_NONE)
        reply->error = err;
    buf_free(&out);
    buf_free(&in);
    return reply->error.code == ERR_NONE;
}

void upstream_close(struct upstream *upstream)
{
    if (upstream->fd >= 0)
        close(upstream->fd);
    free(upstream->bearer);
    *upstream = (struct upstream){.fd = -1};
}

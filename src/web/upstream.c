#include "web/upstream.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "wire/frame.h"

enum { ANSWER_SECONDS = 30, READ_SIZE = 65536 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

void turn_take(void)
{
    pthread_mutex_lock(&turn);
}

void turn_give_up(void)
{
    pthread_mutex_unlock(&turn);
}

static bool hand_over(int fd)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.bytes = {0}};
    struct iovec text = {&(char){0}, 1};
    struct msghdr message = {.msg_iov = &text, 1, &control, sizeof control};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    return sendmsg(UPSTREAM_HATCH, &message, 0) == 1;
}

static bool reach(struct upstream *upstream)
{
    static const struct timeval patience = {ANSWER_SECONDS};
    int ends[2];
    if (upstream->fd >= 0)
        return true;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return false;
    int fd = upstream->fd = ends[0];
    bool ok =
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        setsockopt(UPSTREAM_HATCH, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        hand_over(ends[1]);
    close(ends[1]);
    return ok;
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

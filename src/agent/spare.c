#include "agent/spare.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/channel.h"
#include "model/codec.h"

enum { KEPT_MS = 100 };

static const struct attr charge_attrs[] = {
    {ATTR(struct charge, 1, record, OBJECT), .schema = &record_schema},
    {ATTR(struct charge, 2, order, OBJECT), .schema = &order_schema},
};
static const struct schema charge_schema = SCHEMA("charge", struct charge, charge_attrs);

union one_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static struct msghdr packet_of(struct iovec *bytes, union one_descriptor *control)
{
    *control = (union one_descriptor){.bytes = {0}};
    return (struct msghdr){.msg_iov = bytes,
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof *control};
}

void spares_dismiss(struct spares *spares)
{
    VEC_EACH (channel, &spares->channels)
        close((int)*channel);
    VEC_FREE(&spares->channels);
}

static void on_unwanted(uv_timer_t *timer)
{
    spares_dismiss(CONTAINER_OF(timer, struct spares, timer));
}

void spares_keep(struct spares *spares, uv_loop_t *loop, int channel)
{
    if (!spares->timer.loop)
        uv_timer_init(loop, &spares->timer);
    if (spares->channels.count == 0)
        uv_timer_start(&spares->timer, on_unwanted, KEPT_MS, 0);
    *VEC_ADD(&spares->channels) = channel;
}

/* A packet goes whole or not at all. One that is too large is left to a fork. */
bool spares_assign(struct spares *spares, const struct charge *charge, int listener)
{
    if (spares->channels.count == 0)
        return false;
    int channel = (int)spares->channels.items[--spares->channels.count];
    struct buf bytes = {0};
    union one_descriptor control;
    codec_encode(&charge_schema, charge, 0, &bytes);
    struct iovec body = {bytes.data, bytes.size};
    struct msghdr packet = packet_of(&body, &control);
    control.header = (struct cmsghdr){CMSG_LEN(sizeof listener), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &listener, sizeof listener);
    bool taken = sendmsg(channel, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
    close(channel);
    buf_free(&bytes);
    return taken;
}

bool spare_is_offer(const struct part_status *message)
{
    return message->job_id == 0;
}

/* -1 for a packet with no descriptor, which is late steering for the last part. */
static int receive(int channel, size_t size, struct charge *charge)
{
    union one_descriptor control;
    struct iovec body = {mem_alloc(size, 1), size};
    struct msghdr packet = packet_of(&body, &control);
    struct error ignored;
    int listener = -1;
    if (recvmsg(channel, &packet, MSG_CMSG_CLOEXEC) > 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&listener, CMSG_DATA(&control.header), sizeof listener);
    if (listener >= 0 && !codec_decode(&charge_schema, charge, body.iov_base, size, &ignored)) {
        close(listener);
        listener = -1;
    }
    free(body.iov_base);
    return listener;
}

/* It was meant for the last part, and would stop the next. */
static void drop_late_term(void)
{
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigtimedwait(&term, NULL, &(struct timespec){0});
}

int spare_offer(int channel, struct charge *charge)
{
    struct part_status offer;
    int listener = -1;
    object_init(&part_status_schema, &offer);
    object_init(&charge_schema, charge);
    for (bool open = channel_send(channel, &part_status_schema, &offer); open && listener < 0;) {
        ssize_t size = recv(channel, NULL, 0, MSG_PEEK | MSG_TRUNC);
        if (size > 0)
            listener = receive(channel, (size_t)size, charge);
        open = size > 0 || (size < 0 && (errno == ECONNRESET || errno == EINTR));
    }
    drop_late_term();
    return listener;
}

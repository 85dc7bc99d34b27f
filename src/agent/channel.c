#include "agent/channel.h"

#include <errno.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/log.h"
#include "model/codec.h"

static const struct attr behest_attrs[] = {
    {ATTR(struct behest, 1, steering, OBJECT), .schema = &steering_schema},
    {ATTR(struct behest, 2, is_for_step, BOOL)},
    {ATTR(struct behest, 3, step, OBJECT), .schema = &step_order_schema},
    {ATTR(struct behest, 4, is_roll_call, BOOL)},
};
const struct schema behest_schema = SCHEMA("behest", struct behest, behest_attrs);

bool channel_send(int fd, const struct schema *schema, const void *object)
{
    struct buf bytes = {0};
    codec_encode(schema, object, 0, &bytes);
    bool ok = send(fd, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
    buf_free(&bytes);
    return ok;
}

bool channel_has_unread(int fd)
{
    int size = 0;
    return ioctl(fd, SIOCOUTQ, &size) == 0 && size > 0;
}

enum channel_result channel_receive(int fd, const struct schema *schema, void *object)
{
    for (;;) {
        ssize_t size = recv(fd, NULL, 0, MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC);
        /* A side that dies with input unread causes one reset, ahead of what it had sent. */
        if (size < 0 && (errno == ECONNRESET || errno == EINTR))
            continue;
        if (size <= 0)
            return size < 0 && errno == EAGAIN ? CHANNEL_EMPTY : CHANNEL_CLOSED;
        struct error err;
        char *bytes = mem_alloc((size_t)size, 1);
        object_init(schema, object);
        /* A reset can also fall between the look and the read. */
        while (recv(fd, bytes, (size_t)size, MSG_DONTWAIT) < 0 && errno == ECONNRESET)
            continue;
        bool ok = codec_decode(schema, object, bytes, (size_t)size, &err);
        free(bytes);
        if (ok)
            return CHANNEL_MESSAGE;
        log_line("ignoring a bad %s: %s", schema->name, err.text);
        object_free(schema, object);
    }
}

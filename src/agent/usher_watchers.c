/* Those who watch a step with sattach; see model/step_attach.h. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/usher_state.h"

enum { MOST_WATCHERS = 16, RECENT_BYTES = 4 << 10, WATCHER_BACKLOG = 4 << 20 };

static char *door_path(const struct usher *self)
{
    return text_format("%s/" ATTACH_DOOR, self->launch->folder, self->order->id);
}

void usher_watchers_open(struct usher *self)
{
    char *path = door_path(self);
    uid_t owner = (uid_t)self->launch->order->job.owner.uid;
    int door = spool_listen_at(self->launch->folder, strrchr(path, '/') + 1);
    if (door >= 0 && geteuid() == 0 && chown(path, owner, 0) != 0) {
        close(door);
        door = -1;
    }
    self->watch_door = door;
    free(path);
}

void usher_watchers_close(const struct usher *self)
{
    char *path = door_path(self);
    unlink(path);
    free(path);
}

static struct attach_header header_at(const char *packet)
{
    struct attach_header header;
    memcpy(&header, packet, sizeof header);
    return header;
}

static size_t packet_size(const char *packet)
{
    return sizeof(struct attach_header) + (size_t)header_at(packet).size;
}

static void send_packet(struct watcher *watcher, char *packet)
{
    struct attach_header header = header_at(packet);
    struct iovec parts[] = {{&header, sizeof header},
                            {packet + sizeof header, (size_t)header.size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    header.after_gap = watcher->has_missed;
    watcher->has_missed = sendmsg(watcher->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0;
}

static void drop_departed(struct watchers *watchers)
{
    for (size_t i = watchers->count; i-- > 0;) {
        struct pollfd probe = {watchers->items[i].fd};
        if (poll(&probe, 1, 0) > 0) {
            close(probe.fd);
            VEC_REMOVE(watchers, i);
        }
    }
}

void usher_watchers_admit(struct usher *self)
{
    struct watcher watcher = {accept4(self->watch_door, NULL, NULL, SOCK_CLOEXEC)};
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (watcher.fd < 0) {
        /* With no descriptor to spare, the door would wake the loop for ever. */
        if (errno == EMFILE || errno == ENFILE) {
            close(self->watch_door);
            self->watch_door = -1;
        }
        return;
    }
    drop_departed(&self->watchers);
    if (getsockopt(watcher.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        peer.uid != self->launch->order->job.owner.uid || self->watchers.count == MOST_WATCHERS) {
        close(watcher.fd);
        return;
    }
    setsockopt(watcher.fd, SOL_SOCKET, SO_SNDBUF, &(int){WATCHER_BACKLOG}, sizeof(int));
    for (size_t at = 0; at < self->recent.size; at += packet_size(self->recent.data + at))
        send_packet(&watcher, self->recent.data + at);
    *VEC_ADD(&self->watchers) = watcher;
}

void usher_watchers_tell(struct usher *self, struct attach_header header, const char *data)
{
    struct buf *recent = &self->recent;
    size_t old = 0;
    while (recent->size - old > RECENT_BYTES)
        old += packet_size(recent->data + old);
    buf_drop_front(recent, old);
    size_t at = recent->size;
    buf_add(recent, &header, sizeof header);
    buf_add(recent, data, (size_t)header.size);
    VEC_EACH (watcher, &self->watchers)
        send_packet(watcher, recent->data + at);
}

#include "link/door.h"

#include <sys/socket.h>
#include <unistd.h>

#include "link/listener.h"
#include "link/ration.h"
#include "wire/frame.h"
#include "wire/socket.h"

static void let_in(void *context, int fd)
{
    static const struct error full = {
        ERR_UNREACHABLE, .text = "Berth has no room for another connection: try again, or ask an "
                                 "admin to raise the limit on its open files"};
    const struct door *door = context;
    struct ucred ids;
    socklen_t size = sizeof ids;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &ids, &size) != 0)
        close(fd);
    else if (!ration_is_exempt(ids.uid) && descriptors_spare(fd, INT32_MAX) <= 0)
        door_turn_away(fd, &full);
    else
        names_ask(door->names, ids.uid, ids.gid,
                  (struct asker){door->on_caller, door->context, fd});
}

bool door_open(struct door *door, const char *folder, struct error *err)
{
    int fd = socket_listen(folder);
    struct listener *listener = fd < 0 ? NULL : listener_open(door->names->loop, fd, let_in, door);
    if (!listener)
        return FAIL_ERRNO(err, "cannot make a socket in %s", folder);
    door_close(door);
    door->listening = listener;
    return true;
}

void door_close(struct door *door)
{
    listener_close(door->listening);
    door->listening = NULL;
}

void door_turn_away(int fd, const struct error *why)
{
    struct buf frame = {0};
    frame_encode(FRAME_AWAY, why, &frame);
    send(fd, frame.data, frame.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(fd);
    buf_free(&frame);
}

#include "wire/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/home.h"

static bool connect_to(int fd, const struct sockaddr_un *address)
{
    return connect(fd, (const struct sockaddr *)address, sizeof *address) == 0;
}

static bool listen_on(int fd, const struct sockaddr_un *address)
{
    unlink(address->sun_path);
    /* The mode comes from the umask, so that no caller finds a socket that refuses it. */
    mode_t old = umask(0111);
    bool bound = bind(fd, (const struct sockaddr *)address, sizeof *address) == 0;
    umask(old);
    return bound && listen(fd, SOMAXCONN) == 0;
}

static int open_socket(const char *home, bool (*attach)(int, const struct sockaddr_un *))
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof address.sun_path;
    int folder = -1;
    if ((size_t)snprintf(address.sun_path, room, "%s/" HOME_SOCKET, home) >= room) {
        folder = open(home, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0)
            return -1;
        snprintf(address.sun_path, room, "/proc/self/fd/%d/" HOME_SOCKET, folder);
    }
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = fd >= 0 && attach(fd, &address);
    int cause = errno;
    if (!ok && fd >= 0)
        close(fd);
    if (folder >= 0)
        close(folder);
    errno = cause;
    return ok ? fd : -1;
}

int socket_connect(const char *home)
{
    return open_socket(home, connect_to);
}

int socket_listen(const char *home)
{
    return open_socket(home, listen_on);
}

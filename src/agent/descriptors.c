#include "agent/descriptors.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum { RESERVED = 8, PAUSE_MS = 50 };

/* The kernel gives out the lowest number that is free. */
bool descriptors_can_spare(int fd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd + RESERVED < limit.rlim_cur)
        return true;
    errno = EMFILE;
    return false;
}

int descriptors_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        poll(NULL, 0, PAUSE_MS);
    return fd;
}

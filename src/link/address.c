#include "link/address.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/units.h"

bool address_split(const char *text, char **host, int *port, struct error *err)
{
    const char *colon = strrchr(text, ':');
    int64_t number = 0;
    size_t size = colon ? (size_t)(colon - text) : 0;
    bool bracketed = size > 2 && text[0] == '[' && colon[-1] == ']';
    if (!colon || !number_parse(colon + 1, &number) || number < 1 || number > UINT16_MAX ||
        (!bracketed && strcspn(text, ":[], ") < size))
        return FAIL(
            err, ERR_USAGE,
            "\"%.200s\" is not ADDR:PORT, such as head:7000, 10.0.0.1:7000 or [fd00::1]:7000",
            text);
    if (host)
        text_give(host, bracketed ? mem_copy(text + 1, size - 2) : mem_copy(text, size));
    *port = (int)number;
    return true;
}

bool address_make(const char *host, int port, struct sockaddr_storage *address)
{
    return uv_ip4_addr(host, port, (struct sockaddr_in *)address) == 0 ||
           uv_ip6_addr(host, port, (struct sockaddr_in6 *)address) == 0;
}

void address_resolve(const char *host, struct buf *numbers)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *all;
    if (getaddrinfo(host, NULL, &hints, &all) != 0)
        return;
    for (const struct addrinfo *one = all; one; one = one->ai_next) {
        char text[NI_MAXHOST];
        if (getnameinfo(one->ai_addr, one->ai_addrlen, text, sizeof text, NULL, 0,
                        NI_NUMERICHOST) == 0) {
            buf_separate(numbers, " ");
            buf_add_text(numbers, text);
        }
    }
    freeaddrinfo(all);
}

int address_listen(const struct sockaddr_storage *address)
{
    const int on = 1;
    const int off = 0;
    int fd = socket(address->ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (address->ss_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

bool address_of_peer(int fd, char text[INET6_ADDRSTRLEN])
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    return getpeername(fd, (struct sockaddr *)&address, &size) == 0 &&
           uv_ip_name((struct sockaddr *)&address, text, INET6_ADDRSTRLEN) == 0;
}

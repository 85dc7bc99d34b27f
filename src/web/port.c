#include "web/port.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "link/address.h"

enum { PEM_LIMIT = 1 << 20, BIND_TRIES = 50, BIND_PAUSE_MS = 10 };

static bool is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    uint32_t number = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
    return number >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* Of a name's addresses, one in IPv4 is the likeliest to be tried and to be configured. */
static bool resolve(const char *text, struct sockaddr_storage *address, struct error *err)
{
    char *host = NULL;
    int number = 0;
    struct buf found = {0};
    struct strings all = {0};
    if (!address_split(text, &host, &number, err))
        return false;
    address_resolve(*host ? host : "0.0.0.0", &found);
    strings_split(&all, buf_text(&found), " ");
    const char *best = NULL;
    VEC_EACH (one, &all)
        best = !best || (strchr(best, ':') && !strchr(*one, ':')) ? *one : best;
    bool ok = (best && address_make(best, number, address)) ||
              FAIL(err, ERR_BAD_VALUE, "cannot serve HTTP on %s: no host has that name", text);
    strings_free(&all);
    buf_free(&found);
    free(host);
    return ok;
}

/* The helper of a server that was just killed may have the port for a moment more. */
static int listen_patiently(const struct sockaddr_storage *address)
{
    int fd = address_listen(address);
    for (int tries = 1; fd < 0 && errno == EADDRINUSE && tries < BIND_TRIES; tries++) {
        poll(NULL, 0, BIND_PAUSE_MS);
        fd = address_listen(address);
    }
    return fd;
}

static bool read_pem(const char *path, struct buf *text, struct error *err)
{
    return file_read(path, PEM_LIMIT, text, err) &&
           (strstr(buf_text(text), "-----BEGIN ") ||
            FAIL(err, ERR_BAD_VALUE, "%s is not in PEM format", path));
}

bool port_open(struct port *port, const char *address, const char *certificate_file,
               const char *key_file, struct error *err)
{
    struct sockaddr_storage where = {0};
    if (!resolve(address, &where, err))
        return false;
    port->is_loopback = is_loopback(&where);
    if (!port->is_loopback && !certificate_file)
        return FAIL(err, ERR_DENIED,
                    "HTTP on %s would carry tokens over the network, so it needs TLS: add "
                    "--http-cert and --http-key, or use 127.0.0.1",
                    address);
    if (certificate_file && !(read_pem(certificate_file, &port->certificate, err) &&
                              read_pem(key_file, &port->key, err)))
        return false;
    port->fd = listen_patiently(&where);
    return port->fd >= 0 || FAIL_ERRNO(err, "cannot serve HTTP on %s", address);
}

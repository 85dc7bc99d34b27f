/* ADDR:PORT, where ADDR is a host name, an IPv4 address, or an IPv6 one in brackets. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/text.h"

/* `host` may be NULL. It can come back empty. */
bool address_split(const char *text, char **host, int *port, struct error *err);
/* False if the host is not written in numbers. */
bool address_make(const char *host, int port, struct sockaddr_storage *address);
/* Appends a host's addresses, in numbers, with spaces between. It can block. */
void address_resolve(const char *host, struct buf *numbers);

/* A socket that listens there, for IPv4 too if the address is ::. Else -1, with errno set. */
int address_listen(const struct sockaddr_storage *address);
/* In numbers. False if the connection has already gone. */
bool address_of_peer(int fd, char text[INET6_ADDRSTRLEN]);

/* The listening socket, and the rule that beyond loopback it needs TLS. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct port {
    int fd;
    bool is_loopback;
    struct buf certificate; /* these two are in PEM, and empty without TLS */
    struct buf key;
};

/* Both files are given, or neither. */
bool port_open(struct port *port, const char *address, const char *certificate_file,
               const char *key_file, struct error *err);

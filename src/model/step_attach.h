/* Watching a step that belongs to another client. On each node its usher listens on an abstract
 * socket, and sends whoever connects as the job's owner a packet for each piece of output and each
 * task's end, starting with the latest few. It reads nothing, and waits for no watcher. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "model/stream.h"

/* A packet begins with this. Both ends are on one host, and of one release. */
struct attach_header {
    enum message_kind kind; /* OUTPUT, ERROR or EXIT */
    int32_t status;         /* of an EXIT, as a shell gives it */
    int64_t task;
    int32_t size;      /* of the data that follow */
    int32_t after_gap; /* the watcher was too slow for some before it */
};

/* `token` is the part's. Returns the size of the address. */
socklen_t attach_address(const char *token, int64_t step, struct sockaddr_un *address);

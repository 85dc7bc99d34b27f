/* Bytes that travel in one message, or else as a file in memory, so that the sender never waits for
 * the receiver. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* A close-on-exec file that holds the bytes, to be read from its start; -1 with errno set. */
int parcel_make(const void *bytes, size_t size);
/* Appends all of the file to `out`, or its last `limit` bytes. */
bool parcel_read(int file, size_t limit, struct buf *out);
size_t parcel_size(int file);

/* It makes only system calls, so a signal handler may use it. */
bool parcel_send(int socket, const struct buf *bytes);
bool parcel_receive(int socket, struct buf *bytes);

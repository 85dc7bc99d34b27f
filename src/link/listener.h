/* Takes the connections that come to a socket, a few in each turn of the loop. uv_listen() would
 * not return to the loop while they kept coming, or while accept() kept failing. */
#pragma once

#include <uv.h>

/* Takes over the connection, which is non-blocking and close-on-exec. */
typedef void listener_accept(void *context, int fd);

/* Takes over a socket that listens. NULL on failure, with errno set. */
struct listener *listener_open(uv_loop_t *loop, int fd, listener_accept *on_accept, void *context);
/* It may be NULL. The loop must then run once more. */
void listener_close(struct listener *listener);

/* What every daemon does before and after its event loop. */
#pragma once

#include <uv.h>

/* Raises the limit on open files as far as it goes, and makes a write to a closed connection an
 * error: libuv leaves SIGPIPE to its caller. */
void loop_prepare_process(void);
/* Closes the handles that are still open, lets all that are closing finish, and frees the loop. */
void loop_end(uv_loop_t *loop);

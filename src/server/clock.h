/* The server's date, and the ticks by which the core counts silence.
 *
 * The date runs on the steady clock. It follows a change to the machine's only at a tick, which
 * tells the core by how much; so the core never sees a jump that it has not allowed for. */
#pragma once

#include "server/daemon.h"

int64_t daemon_now_ms(void);
/* The loop's owner closes the timer. */
void daemon_start_ticking(struct daemon *daemon);

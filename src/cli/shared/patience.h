/* How long a command waits for a server that is away. */
#pragma once

#include "model/request.h"

int64_t patience_ms(enum request_kind kind);

/* For a command that follows a job. From here on it gives the server as long as a wait does, even
 * one that was stopped cleanly, provided that it has answered once. */
void patience_extend(void);
bool patience_is_extended(void);

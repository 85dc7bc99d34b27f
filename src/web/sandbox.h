/* Leaves berth-web nothing but its own sockets and memory. It needs this most where it cannot
 * become nobody, since the server's own user may read the store. */
#pragma once

#include "base/error.h"

/* From here on, this process and its threads can open no file, make no connection, and start,
 * trace or signal no other process. Call it before any thread is started. */
bool sandbox_enter(struct error *err);

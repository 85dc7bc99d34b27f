/* Users' numbers. A name service opens files and sockets, so a child that is outside the sandbox
 * asks it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Call before entering the sandbox. */
bool users_open(struct error *err);
/* Negative if there is no such user. Call without the turn, since it waits. */
int64_t users_find(const char *name);

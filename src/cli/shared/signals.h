/* Signals by name or number, as users give them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* USR1, SIGUSR1, usr1 or 10. */
bool signal_parse(const char *text, int64_t *number);

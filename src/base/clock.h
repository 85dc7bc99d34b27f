/* The machine's clocks, for drivers and commands. The core is told the time instead. */
#pragma once

#include <stdint.h>

/* Milliseconds since 1970. */
int64_t clock_wall_ms(void);
/* Milliseconds since boot. Setting the date does not move it. */
int64_t clock_steady_ms(void);

/* Running the site's fence program for the core. */
#pragma once

/* An engine_driver's `fence`. */
void fence_start(void *context, const char *node);
/* Kills those under way. A server that no longer leads must fence nothing. */
void fences_cancel(void);

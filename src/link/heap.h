/* The allocator's settings, for a daemon that handles thousands of jobs a second. */
#pragma once

/* Call it first, with the subcommand's arguments. The C library reads its settings only as a
 * program starts, so this may run the program again, in the same process. It leaves alone a
 * GLIBC_TUNABLES that is set. */
void heap_tune(char **argv);
/* Gives all threads one heap, so that each can reuse what another has filled. They then wait for
 * each other's locks. Call it before they start. */
void heap_share(void);

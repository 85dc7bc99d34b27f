/* Running short of file descriptors. New work is refused while a few are still left, since hearing
 * of the old, and ending it, takes some too. */
#pragma once

#include <stdbool.h>

/* Whether one that has just been opened may be kept for new work. If not, errno is EMFILE. */
bool descriptors_can_spare(int fd);

/* As accept(), with close-on-exec. A caller that cannot be taken leaves the listener readable, so
 * then it pauses, and the loop does not spin. */
int descriptors_accept(int listener);

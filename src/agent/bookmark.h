/* Where in its destination a spooled file began to be appended. A delivery that is cut short is
 * made again, perhaps by another process, and must add only what is missing. A bookmark is a
 * symbolic link beside the file, since that is made whole or not at all. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

char *bookmark_path(const char *spooled);
/* The first that is set stays. */
void bookmark_set(const char *path, int64_t offset);
bool bookmark_read(const char *path, int64_t *offset);

/* Making files last through a power cut. After a sync has failed, write the bytes again: a second
 * sync alone may succeed without them. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Of a file or a folder. On failure errno still holds the cause. */
bool sync_path(const char *path, struct error *err);
/* Of the folder that holds it, and so of its name. */
bool sync_name(const char *path, struct error *err);
/* As file_replace(), but a power cut too leaves the old contents or the new. */
bool sync_replace(const char *path, mode_t mode, const void *bytes, size_t size, struct error *err);

/* Whole-file reads and writes, and folders. On failure errno still holds the cause. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

bool fd_write_all(int fd, const void *bytes, size_t size);
/* Appends to `out` until end of file; ERR_TOO_LARGE after `limit` bytes. `name` is for errors. */
bool fd_read_all(int fd, const char *name, size_t limit, struct buf *out, struct error *err);

bool file_read(const char *path, size_t limit, struct buf *out, struct error *err);
/* A reader sees the old contents or the new, never a mix. Does not sync. */
bool file_replace(const char *path, mode_t mode, const void *bytes, size_t size, struct error *err);

/* Makes the folder and its parents where missing, with exactly `mode` whatever the umask. */
bool folder_make(const char *path, mode_t mode, struct error *err);

/* The folder that holds the running program. */
char *program_folder(void);

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { LEAST_READ = 2048 }; /* each page that a short command touches costs it microseconds */

bool fd_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool fd_read_all(int fd, const char *name, size_t limit, struct buf *out, struct error *err)
{
    for (size_t start = out->size; out->size - start <= limit;) {
        char *end = buf_reserve(out, LEAST_READ);
        ssize_t got = read(fd, end, out->capacity - out->size - 1);
        buf_resize(out, out->size + (got > 0 ? (size_t)got : 0));
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            return FAIL_ERRNO(err, "cannot read %s", name);
    }
    return FAIL(err, ERR_TOO_LARGE, "%s is larger than the limit of %zu bytes", name, limit);
}

bool file_read(const char *path, size_t limit, struct buf *out, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL_ERRNO(err, "cannot open %s", path);
    bool ok = fd_read_all(fd, path, limit, out, err);
    close(fd);
    return ok;
}

bool file_replace(const char *path, mode_t mode, const void *bytes, size_t size, struct error *err)
{
    char *draft = text_format("%s.new", path);
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    bool ok = fd >= 0 && fchmod(fd, mode) == 0 && fd_write_all(fd, bytes, size);
    ok = (fd < 0 || close(fd) == 0) && ok && rename(draft, path) == 0;
    if (!ok)
        error_set_errno(err, "cannot write %s", path);
    free(draft);
    return ok;
}

static bool make_one(const char *path, mode_t mode)
{
    return mkdir(path, mode) == 0 ? chmod(path, mode) == 0 : errno == EEXIST;
}

bool folder_make(const char *path, mode_t mode, struct error *err)
{
    if (make_one(path, mode))
        return true;
    char *parent = text_copy(path);
    for (char *c = parent; *c; c++) {
        if (*c == '/' && c != parent) {
            *c = '\0';
            make_one(parent, mode);
            *c = '/';
        }
    }
    free(parent);
    return make_one(path, mode) || FAIL_ERRNO(err, "cannot make the folder %s", path);
}

/* Not by realpath(), which fails once an upgrade has replaced the program. */
char *program_folder(void)
{
    char path[PATH_MAX] = "";
    return text_copy(readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? dirname(path) : ".");
}

#include "base/sync.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

bool sync_path(const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0) || FAIL_ERRNO(err, "cannot sync %s", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool sync_name(const char *path, struct error *err)
{
    char *copy = text_copy(path);
    bool ok = sync_path(dirname(copy), err);
    free(copy);
    return ok;
}

bool sync_replace(const char *path, mode_t mode, const void *bytes, size_t size, struct error *err)
{
    char *draft = text_format("%s.new", path);
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    bool ok = fd >= 0 && fd_write_all(fd, bytes, size) && fsync(fd) == 0;
    ok = (fd < 0 || close(fd) == 0) && ok && rename(draft, path) == 0;
    if (!ok) {
        error_set_errno(err, "cannot write %s", path);
        unlink(draft);
    }
    free(draft);
    return ok && sync_name(path, err);
}

/* Passing a backup between root and the system user. */

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "server/backup.h"

int copy_make_scratch(char **path, struct error *err)
{
    const char *folder = text_or(getenv("TMPDIR"), "/var/tmp");
    *path = text_format("%s/berth-backup.XXXXXX", folder);
    int fd = mkstemp(*path);
    if (fd < 0) {
        error_set_errno(err, "set TMPDIR to a folder that the server's user can write: %s", folder);
        text_set(path, NULL);
    }
    return fd;
}

bool copy_bytes(int from, int to, struct error *err)
{
    char bytes[65536];
    ssize_t size;
    while ((size = read(from, bytes, sizeof bytes)) > 0 && fd_write_all(to, bytes, (size_t)size))
        continue;
    return size == 0 || FAIL_ERRNO(err, "cannot copy the backup");
}

#include "base/home.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system_user.h"
#include "base/text.h"

#define SYSTEM_HOME "/var/lib/berth"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *named_home(void)
{
    const char *path = variable("BERTH_HOME");
    if (!path || path[0] == '/')
        return text_copy(path);
    char *here = getcwd(NULL, 0);
    char *absolute = text_format("%s/%s", text_or(here, "."), path);
    free(here);
    return absolute;
}

static char *private_home(void)
{
    const char *home = variable("HOME");
    return home && geteuid() != 0 ? text_format("%s/.local/state/berth", home) : NULL;
}

char *home_find(void)
{
    char *path = named_home();
    if (path)
        return path;
    path = private_home();
    if (!path || access(path, F_OK) != 0)
        text_set(&path, SYSTEM_HOME);
    return path;
}

char *home_make(struct error *err)
{
    char *path = named_home();
    if (!path && !system_user_is_self(SYSTEM_HOME))
        path = private_home();
    if (!path)
        path = text_copy(SYSTEM_HOME);
    if (!folder_make(path, geteuid() == 0 ? 0755 : 0700, err)) {
        error_set(err, ERR_SYSTEM, "", "%s; set BERTH_HOME to a folder that you can write",
                  err->text);
        text_set(&path, NULL);
    }
    return path;
}

bool pidfile_claim(const char *path, struct error *err)
{
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (fd < 0)
        return FAIL_ERRNO(err, "cannot open %s", path);
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(fd, F_SETLK, &lock) == 0 && ftruncate(fd, 0) == 0 &&
        dprintf(fd, "%d\n", getpid()) > 0)
        return true;
    if (errno == EAGAIN || errno == EACCES)
        error_set(err, ERR_BUSY, "", "already running: another process holds %s", path);
    else
        error_set_errno(err, "cannot write %s", path);
    close(fd);
    return false;
}

pid_t pidfile_holder(const char *path)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return 0;
    struct flock lock = {.l_type = F_RDLCK};
    bool held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return held ? lock.l_pid : 0;
}

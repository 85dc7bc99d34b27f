#include "agent/private.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/errand.h"
#include "agent/scratch.h"
#include "base/file.h"

#define TMP "/tmp"
#define SHM SCRATCH_MEMORY
#define OWN_NAMESPACE "/proc/self/ns/mnt"

/* A folder that is to be seen at `path`, held from before the new mounts hide it. */
struct graft {
    char *path;
    int fd;
};

static bool attach(const struct graft *graft, struct error *err)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", graft->fd);
    return folder_make(graft->path, 0755, err) &&
           (mount(source, graft->path, NULL, MS_BIND | MS_REC, NULL) == 0 ||
            FAIL_ERRNO(err, "cannot mount %s", graft->path));
}

static bool is_hidden(const char *path)
{
    return text_after(path, TMP "/") || text_after(path, SHM "/");
}

/* The job needs Berth's state and commands, wherever they are. Mounts that the node makes later
 * still reach it, and none of these reaches the node. */
static bool furnish(const struct site *site, const char *tmp, struct error *err)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
        return FAIL_ERRNO(err, "cannot keep the job's mounts apart");
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    struct graft grafts[] = {
        {text_copy(TMP), open(tmp, flags)},
        {text_copy(site->home), open(site->home, flags)},
        {text_copy(site->commands), open(site->commands, flags)},
    };
    bool ok = mount("tmpfs", SHM, "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") == 0 ||
              FAIL_ERRNO(err, "cannot mount " SHM);
    for (size_t i = 0; i < COUNT_OF(grafts); i++) {
        ok = ok && ((i && !is_hidden(grafts[i].path)) || attach(&grafts[i], err));
        close(grafts[i].fd);
        free(grafts[i].path);
    }
    return ok;
}

/* The shepherd steps in to make it, and out again. */
static bool make_namespace(const struct site *site, const char *tmp, int *fd, struct error *err)
{
    int outer = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
    if (outer < 0)
        return FAIL_ERRNO(err, "cannot open " OWN_NAMESPACE);
    bool is_in = unshare(CLONE_NEWNS) == 0 || FAIL_ERRNO(err, "cannot make a mount namespace");
    bool ok = is_in && furnish(site, tmp, err) &&
              ((*fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC)) >= 0 ||
               FAIL_ERRNO(err, "cannot open " OWN_NAMESPACE));
    if (is_in && setns(outer, CLONE_NEWNS) != 0)
        ok = FAIL_ERRNO(err, "cannot leave the job's mount namespace");
    close(outer);
    return ok;
}

bool private_open(const struct site *site, const struct record *record,
                  struct private_mounts *mounts, struct error *err)
{
    if (mounts->path)
        return true;
    char *shell = scratch_path(TMP, record);
    char *tmp = text_format("%s" TMP, shell);
    bool ok = (geteuid() == 0 || FAIL(err, ERR_DENIED, "the agent does not run as root")) &&
              ((mkdir(shell, 0700) == 0 && mkdir(tmp, 0700) == 0 && chmod(tmp, 01777) == 0) ||
               FAIL_ERRNO(err, "cannot make %s", tmp)) &&
              make_namespace(site, tmp, &mounts->fd, err);
    if (ok)
        mounts->path = text_format("/proc/%d/fd/%d", getpid(), mounts->fd);
    else
        error_set(err, err->code, "",
                  "%s can give the job no private /tmp: %s; mend that, or unset the server's "
                  "private_tmp",
                  site->name, err->text);
    free(tmp);
    free(shell);
    return ok;
}

bool private_enter(const struct private_mounts *mounts, struct error *err)
{
    if (!mounts->path)
        return true;
    int fd = open(mounts->path, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && setns(fd, CLONE_NEWNS) == 0) ||
              FAIL_ERRNO(err, "cannot enter the job's private /tmp");
    if (fd >= 0)
        close(fd);
    return ok;
}

void private_remove(const char *path)
{
    if (scratch_is_ours(path))
        errand_remove_folder(&(struct identity){geteuid(), getegid()}, path);
}

char *private_keep(const struct record *record)
{
    char *shell = scratch_path(TMP, record);
    char *tmp = text_format("%s" TMP, shell);
    char *kept = text_format("%s.kept", shell);
    if (!scratch_is_ours(shell) || chmod(tmp, 0700) != 0 ||
        chown(tmp, (uid_t)record->owner.uid, (gid_t)record->owner.gid) != 0 ||
        renameat2(AT_FDCWD, tmp, AT_FDCWD, kept, RENAME_NOREPLACE) != 0)
        text_set(&kept, NULL);
    free(tmp);
    free(shell);
    return kept;
}

/* Root removes them, since a login leaves files of root's. */
void private_close(const struct record *record, struct private_mounts *mounts)
{
    char *shell = scratch_path(TMP, record);
    if (mounts->path)
        close(mounts->fd);
    text_set(&mounts->path, NULL);
    private_remove(shell);
    free(shell);
}

#include "base/system_user.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { TELLING_BITS = S_ISVTX | S_IWGRP | S_IWOTH };

static const struct passwd *account_of(const char *home)
{
    struct stat folder;
    if (stat(home, &folder) != 0 || folder.st_uid != 0 ||
        (folder.st_mode & TELLING_BITS) != (S_ISVTX | S_IWGRP))
        return NULL;
    const struct group *group = getgrgid(folder.st_gid);
    const struct passwd *account = group ? getpwnam(group->gr_name) : NULL;
    return account && account->pw_uid != 0 && account->pw_gid == folder.st_gid ? account : NULL;
}

uid_t system_user_of(const char *home)
{
    const struct passwd *account = account_of(home);
    return account ? account->pw_uid : 0;
}

bool system_user_is_self(const char *home)
{
    return geteuid() != 0 && system_user_of(home) == geteuid();
}

bool system_user_is_due(const char *home)
{
    return geteuid() == 0 && account_of(home);
}

bool system_user_become(const char *home, struct error *err)
{
    const struct passwd *account = geteuid() == 0 ? account_of(home) : NULL;
    if (!account)
        return true;
    uid_t uid = account->pw_uid;
    gid_t gid = account->pw_gid;
    char *name = text_copy(account->pw_name);
    setenv("BERTH_HOME", home, 1);
    setenv("HOME", account->pw_dir, 1);
    setenv("USER", name, 1);
    setenv("LOGNAME", name, 1);
    bool ok = (initgroups(name, gid) == 0 && setresgid(gid, gid, gid) == 0 &&
               setresuid(uid, uid, uid) == 0) ||
              FAIL_ERRNO(err, "cannot become %s, who runs the server in %s", name, home);
    free(name);
    return ok;
}

bool system_user_shut_out(const char *home, const char *name, mode_t mode, struct error *err)
{
    if (!system_user_is_due(home))
        return true;
    char *path = text_format("%s/%s", home, name);
    struct stat found;
    bool ok =
        folder_make(path, mode, err) &&
        ((lstat(path, &found) == 0 && found.st_uid == 0) ||
         FAIL(err, ERR_DENIED, "%s is not root's: find out who made it, and remove it", path));
    free(path);
    return ok;
}

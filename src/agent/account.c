#include "agent/account.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/units.h"

static bool switch_ids(const struct identity *owner, bool with_groups, struct error *err)
{
    uid_t uid = (uid_t)owner->uid;
    gid_t gid = (gid_t)owner->gid;
    if (geteuid() != 0)
        return uid == geteuid() ||
               FAIL(err, ERR_BAD_USER,
                    "this node's agent runs as uid %u and cannot run jobs for %s; start it as root",
                    geteuid(), text_or(owner->user, "others"));
    /* To these calls -1 means "stay as you are". */
    if (uid != owner->uid || gid != owner->gid || uid == (uid_t)-1 || gid == (gid_t)-1)
        return FAIL(err, ERR_BAD_USER, "the job's uid or gid is out of range");
    if ((with_groups ? initgroups(owner->user, gid) : setgroups(0, NULL)) != 0 ||
        setresgid(gid, gid, gid) != 0 || setresuid(uid, uid, uid) != 0)
        return FAIL_ERRNO(err, "cannot become uid %u and gid %u", uid, gid);
    /* Until an exec, this process has a copy of the agent's memory, with other users' jobs. */
    prctl(PR_SET_DUMPABLE, 0);
    return true;
}

/* Root is asked for because name services answer for it without going to the network. */
void account_prepare(void)
{
    gid_t group = 0;
    int count = 1;
    if (getpwnam("root") && geteuid() == 0)
        getgrouplist("root", group, &group, &count);
}

bool account_take_ids(const struct identity *owner, struct error *err)
{
    return switch_ids(owner, false, err);
}

/* A group that has no name, here or where it was submitted, is known by its number. */
static bool check_group(const struct identity *owner, struct error *err)
{
    int64_t number;
    bool is_named = owner->group && !number_parse(owner->group, &number);
    const struct group *entry = is_named ? getgrgid((gid_t)owner->gid) : NULL;
    return !entry || text_equal(entry->gr_name, owner->group) ||
           FAIL(err, ERR_BAD_USER,
                "gid %" PRId64 " is %s on this node but was submitted as %s; give the group the "
                "same gid everywhere",
                owner->gid, entry->gr_name, owner->group);
}

bool account_become(const struct identity *owner, struct account *account, struct error *err)
{
    const char *user = text_or(owner->user, "");
    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return FAIL(err, ERR_BAD_USER,
                    "the user %s is unknown on this node; add the account, with uid %" PRId64, user,
                    owner->uid);
    if (entry->pw_uid != owner->uid)
        return FAIL(err, ERR_BAD_USER,
                    "the user %s has uid %u on this node but submitted as uid %" PRId64
                    "; give the account the same uid everywhere",
                    user, entry->pw_uid, owner->uid);
    text_set(&account->home, entry->pw_dir);
    text_set(&account->shell, entry->pw_shell);
    return check_group(owner, err) && switch_ids(owner, true, err);
}

void account_free(struct account *account)
{
    text_set(&account->home, NULL);
    text_set(&account->shell, NULL);
}

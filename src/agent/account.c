#include "agent/account.h"

#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/account_memo.h"
#include "agent/detach.h"
#include "base/log.h"
#include "base/units.h"

enum { USUAL_GROUPS = 64, PROMPT_MS = 1000 };

static bool switch_ids(const struct identity *owner, const struct account *account,
                       struct error *err)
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
    account_memo_close();
    if (setgroups(account->groups.count, account->groups.items) != 0 ||
        setresgid(gid, gid, gid) != 0 || setresuid(uid, uid, uid) != 0)
        return FAIL_ERRNO(err, "cannot become uid %u and gid %u", uid, gid);
    /* Until an exec, this process has a copy of the agent's memory, with other users' jobs. */
    prctl(PR_SET_DUMPABLE, 0);
    return true;
}

static void look_up_root(void)
{
    gid_t group = 0;
    int count = 1;
    if (getpwnam("root") && geteuid() == 0)
        getgrouplist("root", group, &group, &count);
}

/* Even root's groups may be sought on the network, so a child tries first. The agent ignores
 * SIGCHLD, so nothing need collect it. */
static bool answers_promptly(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t pid = fork();
    if (pid == 0) {
        detach_descriptors(STDERR_FILENO + 1, ends[1]);
        look_up_root();
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    bool is_prompt = pid > 0 && poll(&(struct pollfd){ends[0], POLLIN}, 1, PROMPT_MS) > 0;
    if (pid > 0 && !is_prompt)
        kill(pid, SIGKILL);
    close(ends[0]);
    return is_prompt;
}

void account_prepare(void)
{
    if (answers_promptly())
        look_up_root();
    else
        log_line("the name service is slow, so jobs may be slow to start");
    account_memo_open();
}

bool account_take_ids(const struct identity *owner, struct error *err)
{
    return switch_ids(owner, &(struct account){0}, err);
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

/* Like initgroups(), it drops those that the kernel has no room for. */
static void find_groups(const char *user, gid_t login_group, struct account *account)
{
    int count = USUAL_GROUPS;
    int found = 0;
    do
        VEC_RESERVE(&account->groups, (size_t)count);
    while ((found = getgrouplist(user, login_group, account->groups.items, &count)) < 0 &&
           (size_t)count > account->groups.capacity);
    account->groups.count = (size_t)MIN_OF(MAX_OF(found, 0), NGROUPS_MAX);
}

static bool look_up(const struct identity *owner, struct account *account, struct error *err)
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
    if (geteuid() == 0)
        find_groups(user, entry->pw_gid, account); /* it stays, as after newgrp(1) */
    return check_group(owner, err);
}

bool account_become(const struct identity *owner, struct account *account, struct error *err)
{
    int64_t stamp;
    if (!account_memo_recall(owner, account, &stamp)) {
        if (!look_up(owner, account, err))
            return false;
        account_memo_keep(owner, account, stamp);
    }
    return switch_ids(owner, account, err);
}

void account_free(struct account *account)
{
    text_set(&account->home, NULL);
    text_set(&account->shell, NULL);
    VEC_FREE(&account->groups);
}

/* --uid and --gid. The server believes only the kernel, so root's command becomes that user. */

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/job_draft.h"

static bool id_parse(const char *text, int64_t *id)
{
    return number_parse(text, id) && *id >= 0 && *id < UINT32_MAX;
}

static const struct passwd *find_user(const char *text)
{
    const struct passwd *user = getpwnam(text);
    int64_t id;
    return !user && id_parse(text, &id) ? getpwuid((uid_t)id) : user;
}

static const struct group *find_group(const char *text)
{
    const struct group *group = getgrnam(text);
    int64_t id;
    return !group && id_parse(text, &id) ? getgrgid((gid_t)id) : group;
}

static int refuse_unknown(const char *option, const char *kind, const char *name)
{
    complain("Invalid %s specification\nthis host has no %s '%.80s'", option, kind, name);
    return EXIT_BAD_OPTION;
}

int job_draft_become(const struct job_draft *draft)
{
    const struct passwd *user = draft->user ? find_user(draft->user) : NULL;
    const struct group *group = draft->group ? find_group(draft->group) : NULL;
    if (draft->user && !user)
        return refuse_unknown("--uid", "user", draft->user);
    if (draft->group && !group)
        return refuse_unknown("--gid", "group", draft->group);
    uid_t uid = user ? user->pw_uid : geteuid();
    gid_t gid = group ? group->gr_gid : user && uid != geteuid() ? user->pw_gid : getegid();
    if (uid == geteuid() && gid == getegid())
        return GO_ON;
    if (geteuid() != 0 && uid != geteuid())
        return complain("--uid only permitted by root user\nleave it out");
    if (geteuid() != 0)
        return complain("--gid only permitted by root user\nsubmit through 'sg GROUP' instead");
    client_hang_up();
    if ((user && initgroups(user->pw_name, gid) != 0) || setresgid(gid, gid, gid) != 0 ||
        setresuid(uid, uid, uid) != 0)
        return complain("cannot become uid %u and gid %u: %s", uid, gid, strerror(errno));
    return GO_ON;
}

int job_draft_become_early(struct job_draft *draft)
{
    VEC_EACH (use, &draft->line.uses) {
        if (text_equal(use->def->name, "uid"))
            text_set(&draft->user, use->value);
        if (text_equal(use->def->name, "gid"))
            text_set(&draft->group, use->value);
    }
    return job_draft_become(draft);
}

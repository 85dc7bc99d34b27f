/* The PAM module. As `account` it admits a user who has a job on this host, and as `session` it
 * moves the login into that job. Root and one group are always admitted, and never moved. Whatever
 * else goes wrong is a refusal. */

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sched.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "pam/doors.h"

#define EXPORTED __attribute__((visibility("default")))

enum { PATIENCE_SECONDS = 60 };

struct login {
    pam_handle_t *pam;
    int flags;
    const char *user;
    const char *group;
    const char *mistake; /* an argument that is not understood */
    struct visit visit;
    struct answer answer;
};

static int refuse(const struct login *login, const char *why, const char *detail)
{
    pam_syslog(login->pam, LOG_NOTICE, "refused uid %d: %s%s", (int)login->visit.uid, why, detail);
    if (!(login->flags & PAM_SILENT))
        pam_error(login->pam, "Access denied by Berth: %s%s", why, detail);
    return PAM_PERM_DENIED;
}

static bool take(const char *argument, const char *name, const char **value)
{
    size_t size = strlen(name);
    bool matches = strncmp(argument, name, size) == 0 && argument[size];
    if (matches)
        *value = argument + size;
    return matches;
}

static void read_arguments(struct login *login, int argc, const char **argv)
{
    login->visit = (struct visit){"/var/lib/berth", .uid = (uid_t)-1, getpid(), PATIENCE_SECONDS};
    for (int i = 0; i < argc; i++)
        if (!take(argv[i], "home=", &login->visit.home) &&
            !take(argv[i], "node=", &login->visit.node) && !take(argv[i], "group=", &login->group))
            login->mistake = argv[i];
}

/* PAM_SUCCESS with a verdict of NO_JOB means that the user needs none. A mistake in the arguments
 * must not lock out those who could mend it. */
static int admit(struct login *login, int argc, const char **argv)
{
    read_arguments(login, argc, argv);
    const struct passwd *account = pam_get_user(login->pam, &login->user, NULL) == PAM_SUCCESS
                                       ? pam_modutil_getpwnam(login->pam, login->user)
                                       : NULL;
    if (!account)
        return PAM_USER_UNKNOWN;
    login->visit.uid = account->pw_uid;
    if (account->pw_uid == 0 ||
        (login->group && pam_modutil_user_in_group_nam_nam(login->pam, login->user, login->group)))
        return PAM_SUCCESS;
    if (login->mistake)
        return refuse(login, "ask an administrator to mend pam_berth's argument ", login->mistake);
    doors_choose(&login->visit, &login->answer);
    if (login->answer.verdict == VERDICT_NO_JOB)
        return refuse(login, "you have no running job on this node; ",
                      "start one with salloc or qsub -I");
    return login->answer.verdict == VERDICT_SHUT ? refuse(login, login->answer.detail, "")
                                                 : PAM_SUCCESS;
}

/* Entering a mount namespace also goes to its root. */
static bool enter_mounts(const char *path)
{
    char *here = getcwd(NULL, 0);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && setns(fd, CLONE_NEWNS) == 0 && ((here && !chdir(here)) || !chdir("/"));
    if (fd >= 0)
        close(fd);
    free(here);
    return ok;
}

static int adopt(struct login *login)
{
    struct answer *answer = &login->answer;
    doors_call(&login->visit, LOGIN_ENTER, answer);
    if (answer->verdict != VERDICT_INSIDE)
        return refuse(login, answer->detail, "");
    if (*answer->detail && !enter_mounts(answer->detail))
        return refuse(login, "cannot enter the job's private /tmp: ", strerror(errno));
    for (const char *variable = answer->variables; *variable; variable += strlen(variable) + 1)
        if (pam_putenv(login->pam, variable) != PAM_SUCCESS)
            return refuse(login, "cannot set ", variable);
    pam_syslog(login->pam, LOG_INFO, "adopted uid %u into job %s", login->visit.uid, answer->job);
    return PAM_SUCCESS;
}

EXPORTED int pam_sm_acct_mgmt(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    return admit(&(struct login){pamh, flags}, argc, argv);
}

EXPORTED int pam_sm_open_session(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    struct login login = {pamh, flags};
    int status = admit(&login, argc, argv);
    if (status == PAM_SUCCESS && login.answer.verdict != VERDICT_NO_JOB)
        status = adopt(&login);
    return status == PAM_SUCCESS ? PAM_SUCCESS : PAM_SESSION_ERR;
}

EXPORTED int pam_sm_close_session(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    return PAM_SUCCESS;
}

/* Starts a hook's process, with nothing of the worker's but what it is given. */

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/home.h"
#include "base/text_sets.h"
#include "hooks/child.h"
#include "hooks/parcel.h"

enum { CANNOT_RUN = 127 };

static bool become(const struct identity *user)
{
    if (geteuid() != 0)
        return true; /* the cluster is private, and so its one user's */
    return initgroups(text_or(user->user, ""), (gid_t)user->gid) == 0 &&
           setgid((gid_t)user->gid) == 0 && setuid((uid_t)user->uid) == 0 && chdir("/") == 0;
}

static char **make_env(const struct birth *birth)
{
    static struct strings env;
    const struct passwd *self = getpwuid(getuid());
    strings_give(&env, text_format("PATH=%s:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:"
                                   "/sbin:/bin",
                                   text_or(program_folder(), "/bin")));
    pairs_set(&env, "BERTH_HOME", home_find());
    pairs_set(&env, "HOME", self ? self->pw_dir : "/");
    pairs_set(&env, "LANG", "C.UTF-8");
    pairs_set(&env, "TZ", getenv("TZ"));
    pairs_set_all(&env, birth->env);
    *VEC_ADD(&env) = NULL;
    return env.items;
}

/* When memory runs out between two weighings, the kernel should pick the hook and not a daemon. */
static void volunteer_for_oom(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        fd_write_all(fd, "500", 3);
}

__attribute__((noreturn)) static void be_child(const struct child *child, const struct birth *birth,
                                               int line)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    setsid();
    umask(022);
    volunteer_for_oom();
    dup2(birth->input >= 0 ? birth->input : open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(child->output, STDOUT_FILENO);
    dup2(child->errors, STDERR_FILENO);
    dup2(line, CHILD_LINE);
    closefrom(CHILD_LINE + 1);
    if (!birth->user || become(birth->user)) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        execve(birth->argv[0], (char **)birth->argv, make_env(birth));
    }
    dprintf(STDERR_FILENO, "cannot run it: %s%s\n", strerror(errno),
            errno == ENOENT ? ": install the program that its #! line names" : "");
    _exit(CANNOT_RUN);
}

static int make_output(void)
{
    int file = parcel_make(NULL, 0);
    if (file >= 0)
        fcntl(file, F_SETFL, O_APPEND);
    return file;
}

bool child_start(struct child *child, const struct birth *birth, struct error *err)
{
    int ends[2] = {-1, -1};
    *child = (struct child){.output = make_output()};
    child->errors = birth->split_output ? make_output() : child->output;
    bool ready = child->output >= 0 && child->errors >= 0 &&
                 socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    pid_t pid = ready ? fork() : -1;
    if (pid == 0)
        be_child(child, birth, ends[1]);
    bool ok = pid > 0 || FAIL_ERRNO(err, "cannot start a process for it");
    child->pid = MAX_OF(pid, 0);
    child->line = ends[0];
    if (ends[1] >= 0)
        close(ends[1]);
    return ok;
}

#include "agent/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/cgroup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

/* Moving a process can wait many milliseconds for the kernel; being born there, which came with
 * Linux 5.7, does not. It is safe without the C library in a process with one thread. */
pid_t detach_fork_into(const char *cgroup)
{
    int fd = open(cgroup, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return -1;
    struct clone_args args = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (uint64_t)fd};
    pid_t pid = (pid_t)syscall(SYS_clone3, &args, sizeof args);
    close(fd);
    return pid;
}

static pid_t fork_or_move_into(const char *cgroup)
{
    pid_t pid = detach_fork_into(cgroup);
    struct error err;
    if (pid < 0 && (pid = fork()) == 0 && !cgroup_write(cgroup, "cgroup.procs", "0", &err))
        log_line("%s", err.text);
    return pid;
}

pid_t detach_fork_deaf(void)
{
    return detach_fork_deaf_into(NULL);
}

pid_t detach_fork_deaf_into(const char *cgroup)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = cgroup ? fork_or_move_into(cgroup) : fork();
    if (pid != 0)
        sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

pid_t detach_fork(void)
{
    return _Fork();
}

static void close_between(int first, long last)
{
    if (first > last || close_range((unsigned)first, (unsigned)last, 0) == 0)
        return;
    /* Before Linux 5.9. */
    last = MIN_OF(last, sysconf(_SC_OPEN_MAX));
    for (int fd = first; fd <= last; fd++)
        close(fd);
}

void detach_descriptors(int first_open, int kept)
{
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; null >= 0 && fd < first_open; fd++)
        dup2(null, fd);
    detach_descriptors_but(kept, -1);
}

void detach_descriptors_but(int one, int other)
{
    int low = MAX_OF(MIN_OF(one, other), STDERR_FILENO);
    int high = MAX_OF(MAX_OF(one, other), STDERR_FILENO);
    close_between(STDERR_FILENO + 1, low - 1);
    close_between(low + 1, high - 1);
    close_between(high + 1, INT32_MAX - 1);
}

/* posix_spawn() leaves the C library's own two signals ignored, and sigaction() will not touch
 * them. All zeros is the default action in the kernel's struct too. */
void detach_inherited_actions(void)
{
    const struct sigaction action = {.sa_handler = SIG_DFL};
    struct sigaction old;
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &old) != 0 || old.sa_handler == SIG_IGN)
            syscall(SYS_rt_sigaction, number, &action, NULL, NSIG / 8);
}

void detach_signal_actions(void)
{
    static const int changed[] = {SIGHUP, SIGINT, SIGTERM, SIGCHLD, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        signal(changed[i], SIG_DFL);
}

void detach_signal_mask(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

size_t detach_title_room(void)
{
    static size_t room;
    struct buf line = {0};
    struct error ignored;
    if (!room && file_read("/proc/self/cmdline", MIB, &line, &ignored) &&
        text_equal(buf_text(&line), program_invocation_name))
        room = line.size;
    buf_free(&line);
    return room;
}

void detach_title(const char *name, const char *detail)
{
    size_t room = detach_title_room();
    prctl(PR_SET_NAME, name);
    memset(program_invocation_name, 0, room);
    snprintf(program_invocation_name, room, "%s %s", name, detail);
}

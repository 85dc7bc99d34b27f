/* The kernel, as a shepherd sees it. Any other caller gets the real one. */

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "folder.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
#define WRAP(type, name, ...) \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

WRAP(void, _exit, int status)
{
    if (own_folder())
        fiber_end();
    __real__exit(status);
}

WRAP(int, poll, struct pollfd *events, nfds_t count, int timeout)
{
    struct folder *folder = own_folder();
    int ready = 0;
    if (!folder)
        return __real_poll(events, count, timeout);
    folder->awaited = events;
    folder->awaited_count = count;
    folder->wakes_at = clock_steady_ms() + timeout;
    fiber_pause();
    folder->awaited = NULL;
    for (nfds_t i = 0; i < count; i++)
        ready += events[i].revents = folder_is_readable(folder, events[i].fd) ? POLLIN : 0;
    return ready;
}

WRAP(ssize_t, read, int fd, void *bytes, size_t size)
{
    struct folder *folder = own_folder();
    if (fd != FD_SIGNALS)
        return __real_read(fd, bytes, size);
    if (!folder_is_readable(folder, fd))
        return -1;
    ((struct signalfd_siginfo *)bytes)->ssi_signo = folder->has_sigterm ? SIGTERM : SIGCHLD;
    *(folder->has_sigterm ? &folder->has_sigterm : &folder->has_sigchld) = false;
    return (ssize_t)size;
}

/* One that was killed leaves no result. */
static void take_usher_result(struct folder *folder, const struct process *usher)
{
    enum outcome outcome = usher->how ? OUTCOME_FAILED : OUTCOME_COMPLETED;
    folder->usher_result = (struct step_status){usher->step};
    if (usher->stop || !usher->signal)
        folder->usher_result.outcome = usher->stop ? usher->stop : outcome;
}

WRAP(pid_t, waitpid, pid_t pid, int *how, int options)
{
    struct folder *folder = own_folder();
    if (!folder)
        return __real_waitpid(pid, how, options);
    pid = -1;
    VEC_EACH (process, &folder->processes) {
        if (process->is_orphan)
            continue;
        pid = process->has_ended ? process->pid : 0;
        if (!pid)
            continue;
        *how = process->how;
        if (process->trade == USHER)
            take_usher_result(folder, process);
        VEC_REMOVE(&folder->processes, (size_t)(process - folder->processes.items));
        break;
    }
    return pid;
}

WRAP(int, kill, pid_t pid, int number)
{
    if (!own_folder())
        return __real_kill(pid, number);
    struct process *process = process_find(own_folder(), pid);
    CHECK(own_world(), CONSISTENT, process); /* its id could be another's by now */
    process_signal(process, number);
    return 0;
}

/* What an agent sent over a connection that was never accepted is lost with it. */
WRAP(int, accept4, int fd, void *address, void *size, int flags)
{
    struct folder *folder = own_folder();
    if (!folder)
        return __real_accept4(fd, address, size, flags);
    if (!folder_is_readable(folder, FD_LISTENER))
        return -1;
    folder->accepted = folder->leashes;
    while (folder->behests.count && folder->behests.items[0].leash < folder->accepted) {
        object_free(&behest_schema, &folder->behests.items[0].behest);
        VEC_REMOVE(&folder->behests, 0);
    }
    return FD_AGENT;
}

WRAP(int, socketpair, int domain, int type, int protocol, int ends[2])
{
    if (!own_folder())
        return __real_socketpair(domain, type, protocol, ends);
    /* It is for the usher that is forked next. */
    ends[0] = ends[1] = FD_USHER + own_world()->last_pid + 1;
    return 0;
}

WRAP(int, epoll_ctl, int fd, int verb, int target, struct epoll_event *event)
{
    if (!own_folder())
        return __real_epoll_ctl(fd, verb, target, event);
    if (verb == EPOLL_CTL_ADD)
        own_folder()->next_step = &((struct crew_step *)event->data.ptr)->order;
    return 0;
}

WRAP(int, epoll_create1, int flags)
{
    return own_folder() ? FD_EPOLL : __real_epoll_create1(flags);
}

WRAP(int, signalfd, int fd, const sigset_t *set, int flags)
{
    return own_folder() ? FD_SIGNALS : __real_signalfd(fd, set, flags);
}

WRAP(pid_t, setsid, void)
{
    return own_folder() ? 0 : __real_setsid();
}

WRAP(int, prctl, int option, unsigned long a, unsigned long b, unsigned long c, unsigned long d)
{
    return own_folder() ? 0 : __real_prctl(option, a, b, c, d);
}

WRAP(int, rename, const char *from, const char *to)
{
    return own_folder() ? 0 : __real_rename(from, to);
}

WRAP(bool, file_replace, const char *path, mode_t mode, const void *bytes, size_t size,
     struct error *err)
{
    return own_folder() || __real_file_replace(path, mode, bytes, size, err);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

int64_t clock_steady_ms(void)
{
    return own_folder() ? 1000 * own_world()->steady : 0;
}

int64_t clock_wall_ms(void)
{
    return own_folder() ? clock_steady_ms() + 1000 * own_folder()->host->date_ahead : 0;
}

void log_line(const char *format, ...)
{
    if (!own_folder() || !own_world()->verbose)
        return;
    struct buf line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    world_say(own_world(), "%s: %s", own_folder()->host->name, buf_text(&line));
    buf_free(&line);
}

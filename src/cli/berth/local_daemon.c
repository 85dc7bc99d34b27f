#include "cli/berth/local_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/spawn.h"

enum { STOP_MS = 20000, LOG_TAIL = 1024 };

bool daemon_spawn(struct strings *args, const char *log, pid_t *pid, struct error *err)
{
    char *folder = program_folder();
    posix_spawn_file_actions_t files;
    *VEC_INSERT(args, 0) = text_format("%s/berthd", folder);
    strings_add(args, NULL);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log,
                                     O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    errno =
        spawn_in_session(pid, args->items[0], &files, (const char *const *)args->items, environ);
    bool ok = errno == 0 || FAIL_ERRNO(err, "cannot start %s", args->items[0]);
    strings_free(args);
    free(folder);
    return ok;
}

bool daemon_check_alive(pid_t *pid, const char *what, const char *log, struct error *err)
{
    if (*pid == 0 || waitpid(*pid, NULL, WNOHANG) == 0)
        return true;
    struct buf tail = {0};
    int fd = open(log, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        lseek(fd, -LOG_TAIL, SEEK_END);
        fd_read_all(fd, log, 2 * LOG_TAIL, &tail, err);
        close(fd);
    }
    buf_resize(&tail, tail.size - (tail.size > 0));
    const char *line = text_or(strrchr(buf_text(&tail), '\n'), buf_text(&tail));
    error_set(err, ERR_SYSTEM, "", "%s did not start:%s", what,
              text_or(strchr(line, ' '), " its log is empty"));
    buf_free(&tail);
    *pid = 0;
    return false;
}

int daemon_ask_to_stop(pid_t pid)
{
    int process = pid ? pidfd_open(pid, 0) : -1;
    if (process >= 0) {
        /* In this order, since a CONT that comes as it exits hangs LeakSanitizer's last check. */
        pidfd_send_signal(process, SIGCONT, NULL, 0);
        pidfd_send_signal(process, SIGTERM, NULL, 0);
    }
    return process;
}

void daemon_await_stop(int process)
{
    struct pollfd exit = {.fd = process, .events = POLLIN};
    if (process < 0)
        return;
    if (poll(&exit, 1, STOP_MS) == 0 && pidfd_send_signal(process, SIGKILL, NULL, 0) == 0)
        poll(&exit, 1, STOP_MS);
    siginfo_t ignored;
    waitid(P_PIDFD, (id_t)process, &ignored, WEXITED | WNOHANG);
    close(process);
}

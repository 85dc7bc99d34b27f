/* What runs around a task, as its owner: its prolog, its epilog, and the labelling of its files. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/detach.h"
#include "agent/task.h"
#include "base/file.h"
#include "base/units.h"

enum { LONGEST_LINE = 64 << 10 };

/* One stream on its way to a file. */
struct labeller {
    int from; /* -1: it is not labelled, or has ended */
    int to;
    struct buf line;
};

static pid_t spawn(const char *program, const struct strings *env, int output)
{
    pid_t pid = detach_fork();
    if (pid != 0)
        return pid;
    struct strings all = *env;
    strings_give(&all, NULL);
    dup2(output, STDOUT_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    detach_signal_mask();
    execle(program, program, NULL, all.items);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", program, strerror(errno));
    _exit(EXIT_FAILURE);
}

static void apply_line(char *line, struct strings *env)
{
    const char *name = text_after(line, "export ");
    char *equals = strchr(line, '=');
    if (name && equals) {
        *equals = '\0';
        pairs_set(env, name, equals + 1);
    } else if (text_after(line, "unset ")) {
        pairs_set(env, text_after(line, "unset "), NULL);
    } else if (text_after(line, "print ")) {
        dprintf(STDOUT_FILENO, "%s\n", text_after(line, "print "));
    }
}

bool task_run_prolog(const struct task_start *start, struct strings *env, struct error *err)
{
    const char *program = start->plan->task_prolog;
    struct buf text = {0};
    struct strings lines = {0};
    int ends[2];
    int how = 0;
    if (!program)
        return true;
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? spawn(program, env, ends[1]) : -1;
    if (pid < 0)
        return FAIL_ERRNO(err, "cannot run the task prolog");
    close(ends[1]);
    bool ok = fd_read_all(ends[0], "the task prolog's output", MIB, &text, err) &&
              ((waitpid(pid, &how, 0) == pid && how == 0) ||
               FAIL(err, ERR_SYSTEM, "the task prolog %s failed", program));
    close(ends[0]);
    strings_split(&lines, buf_text(&text), "\n");
    VEC_EACH (line, &lines)
        apply_line(*line, env);
    strings_free(&lines);
    buf_free(&text);
    return ok;
}

/* Each line is one write, since other tasks may share the file. */
static void write_line(const struct task_start *start, struct labeller *labeller)
{
    struct buf text = {0};
    int width = snprintf(NULL, 0, "%" PRId64, start->order->tasks - 1);
    if (!labeller->line.size)
        return;
    buf_printf(&text, "%*" PRId64 ": ", width, start->number);
    buf_add(&text, labeller->line.data, labeller->line.size);
    fd_write_all(labeller->to, text.data, text.size);
    buf_clear(&labeller->line);
    buf_free(&text);
}

/* False if there was nothing. */
static bool label_some(const struct task_start *start, struct labeller *labeller)
{
    char bytes[PIPE_BUF];
    ssize_t size = labeller->from >= 0 ? read(labeller->from, bytes, sizeof bytes) : 0;
    for (ssize_t i = 0; i < size; i++) {
        buf_add_char(&labeller->line, bytes[i]);
        if (bytes[i] == '\n' || labeller->line.size >= LONGEST_LINE)
            write_line(start, labeller);
    }
    if (size == 0)
        labeller->from = -1;
    return size > 0;
}

/* Returns the task's wait status. */
static int attend(const struct task_start *start, pid_t task, struct labeller labellers[2])
{
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    int signals = signalfd(-1, &heard, SFD_NONBLOCK | SFD_CLOEXEC);
    int how = 0;
    while (waitpid(task, &how, signals >= 0 ? WNOHANG : 0) == 0) {
        struct signalfd_siginfo info;
        struct pollfd fds[] = {
            {signals, POLLIN}, {labellers[0].from, POLLIN}, {labellers[1].from, POLLIN}};
        poll(fds, COUNT_OF(fds), -1);
        while (read(signals, &info, sizeof info) > 0)
            continue;
        label_some(start, &labellers[0]);
        label_some(start, &labellers[1]);
    }
    for (size_t i = 0; i < 2; i++) {
        for (size_t left = MIB / PIPE_BUF; left && label_some(start, &labellers[i]);)
            left--;
        write_line(start, &labellers[i]);
    }
    return how;
}

static _Noreturn void end_as(int how)
{
    if (WIFSIGNALED(how)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(how));
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        raise(WTERMSIG(how));
        sigprocmask(SIG_UNBLOCK, &only, NULL);
    }
    _exit(WIFEXITED(how) ? WEXITSTATUS(how) : EXIT_FAILURE);
}

static bool divert(const struct task_start *start, const struct route *route,
                   struct labeller *labeller, int *task_end)
{
    int ends[2];
    if (!start->plan->label || start->has_terminal || route_for(route, start->number) != ROUTE_FILE)
        return true;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    labeller->from = ends[0];
    *task_end = ends[1];
    return fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
}

bool task_wrap(const struct task_start *start, const struct strings *env, struct error *err)
{
    const struct step_plan *plan = start->plan;
    struct labeller labellers[] = {{-1, STDOUT_FILENO}, {-1, STDERR_FILENO}};
    int task_ends[] = {-1, -1};
    if (!divert(start, &plan->output, &labellers[0], &task_ends[0]) ||
        !divert(start, &plan->error, &labellers[1], &task_ends[1]))
        return FAIL_ERRNO(err, "cannot label the task's output");
    if (!plan->task_epilog && task_ends[0] < 0 && task_ends[1] < 0)
        return true;
    /* Signals go to the task's whole group, and are not meant for this process. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    pid_t pid = detach_fork();
    if (pid <= 0)
        detach_signal_mask();
    if (pid < 0)
        return FAIL_ERRNO(err, "cannot start the task");
    for (size_t i = 0; i < COUNT_OF(task_ends); i++)
        if (task_ends[i] >= 0 && (pid || dup2(task_ends[i], labellers[i].to) >= 0))
            close(task_ends[i]);
    if (pid == 0)
        return true;
    int how = attend(start, pid, labellers);
    if (plan->task_epilog && (pid = spawn(plan->task_epilog, env, STDOUT_FILENO)) > 0)
        waitpid(pid, NULL, 0);
    end_as(how);
}

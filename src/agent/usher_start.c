/* Makes each task's pipes or terminal, and forks it. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "agent/enclosure.h"
#include "agent/task.h"
#include "agent/task_environment.h"
#include "agent/usher_state.h"

/* Only the usher's end does not block. */
static bool open_pipe(int *ours, int *theirs, bool we_read)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *ours = ends[we_read ? 0 : 1];
    *theirs = ends[we_read ? 1 : 0];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

static bool open_terminal(const struct usher *self, int *ours, int *theirs)
{
    const struct identity *owner = &self->launch->record->owner;
    *ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (*ours < 0 || unlockpt(*ours) != 0)
        return false;
    *theirs = ioctl(*ours, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return *theirs >= 0 && (geteuid() != 0 || fchown(*theirs, (uid_t)owner->uid, (gid_t)-1) == 0);
}

static bool open_raw_terminal(const struct usher *self, int *ours, int *theirs)
{
    struct termios modes;
    if (!open_terminal(self, ours, theirs) || tcgetattr(*theirs, &modes) != 0)
        return false;
    cfmakeraw(&modes);
    return tcsetattr(*theirs, TCSANOW, &modes) == 0;
}

static bool give_terminal(const struct usher *self, struct task *task, int theirs[3])
{
    const struct step_plan *plan = &self->plan;
    struct winsize size = {(unsigned short)plan->rows, (unsigned short)plan->columns};
    struct termios modes;
    if (!open_terminal(self, &task->output, &theirs[STDIN_FILENO]))
        return false;
    if (plan->termios.size == sizeof modes)
        tcsetattr(theirs[STDIN_FILENO], TCSANOW, memcpy(&modes, plan->termios.data, sizeof modes));
    ioctl(task->output, TIOCSWINSZ, &size);
    task->input = fcntl(task->output, F_DUPFD_CLOEXEC, 0);
    theirs[STDOUT_FILENO] = fcntl(theirs[STDIN_FILENO], F_DUPFD_CLOEXEC, 0);
    theirs[STDERR_FILENO] = fcntl(theirs[STDIN_FILENO], F_DUPFD_CLOEXEC, 0);
    return task->input >= 0 && theirs[STDOUT_FILENO] >= 0 && theirs[STDERR_FILENO] >= 0;
}

/* Whatever its route, the error stream starts as a pipe, so that a file's failure can be told. */
static bool give_pipes(const struct usher *self, struct task *task, int theirs[3])
{
    const struct step_plan *plan = &self->plan;
    bool reads = !plan->pty && route_for(&plan->input, task->number) == ROUTE_CLIENT;
    bool writes = route_for(&plan->output, task->number) == ROUTE_CLIENT;
    return (!reads || open_pipe(&task->input, &theirs[STDIN_FILENO], false)) &&
           (!writes ||
            (plan->unbuffered ? open_raw_terminal(self, &task->output, &theirs[STDOUT_FILENO])
                              : open_pipe(&task->output, &theirs[STDOUT_FILENO], true))) &&
           open_pipe(&task->error, &theirs[STDERR_FILENO], true);
}

static bool fork_task(struct usher *self, struct task *task, struct task_start start,
                      struct error *err)
{
    bool ok =
        (task->has_terminal ? give_terminal(self, task, start.streams)
                            : give_pipes(self, task, start.streams)) ||
        FAIL_ERRNO(err, "cannot give a task its streams; check the node's limit on open files");
    pid_t pid = ok ? enclosure_fork(&self->launch->record->cgroups, &start.placed) : -1;
    if (pid == 0)
        task_become(&start);
    if (ok && pid < 0)
        error_set_errno(err, "cannot start a task; check the node's memory and process limits");
    for (size_t i = 0; i < COUNT_OF(start.streams); i++)
        if (start.streams[i] >= 0)
            close(start.streams[i]);
    task->pid = MAX_OF(pid, 0);
    self->running += pid > 0;
    self->has_children |= pid > 0;
    return pid > 0;
}

static bool fork_tasks(struct usher *self, const int turn[2], struct error *err)
{
    struct ints numbers = {0};
    bool ok = true;
    spans_expand(&self->order->part.tasks, &numbers);
    for (size_t i = 0; ok && i < numbers.count; i++) {
        struct task *task = VEC_ADD(&self->tasks);
        *task = (struct task){numbers.items[i], 0, -1, -1, -1};
        task->has_terminal = self->plan.pty && task->number == 0;
        struct task_start start = {
            self->launch,
            self->order,
            &self->plan,
            &self->variables,
            &self->pmi,
            .number = task->number,
            .index = (int64_t)i,
            .has_terminal = task->has_terminal,
            .streams = {-1, -1, -1},
            .turn = {turn[0], turn[1]},
            .usher = getpid(),
        };
        ok = fork_task(self, task, start, err);
    }
    VEC_FREE(&numbers);
    return ok;
}

bool usher_start_tasks(struct usher *self, struct error *err)
{
    const struct step_plan *plan = &self->plan;
    bool writes_files = plan->output.kind == ROUTE_FILE || plan->error.kind == ROUTE_FILE;
    int turn[2] = {-1, -1};
    bool ok =
        task_step_variables(plan, self->order, &self->variables, err) &&
        pmi_open(&self->pmi, self->launch, plan, self->order, err) &&
        (!writes_files || pipe2(turn, O_CLOEXEC) == 0 || FAIL_ERRNO(err, "cannot make a pipe")) &&
        fork_tasks(self, turn, err);
    for (size_t i = 0; i < COUNT_OF(turn); i++)
        if (turn[i] >= 0)
            close(turn[i]);
    if (ok)
        pmi_tasks_started(&self->pmi);
    return ok;
}

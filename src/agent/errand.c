#include "agent/errand.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/command.h"
#include "agent/detach.h"
#include "agent/scratch.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "model/codec.h"

enum { BRIEF_SECONDS = 10, REMOVE_SECONDS = 600, DYING_MS = 1000, LONGEST_PAUSE_MS = 128 };

struct errand {
    bool (*run)(const struct errand *errand);
    unsigned seconds;
    const struct identity *owner;
    const struct record *record;
    const char *path;
    const char *text;
    const struct launch *launch;
    int answer; /* a descriptor; 0: none */
};

/* False if it is still there at the deadline, or has been stopped. Before Linux 5.3 there is no
 * descriptor to wait on, and the pauses do instead. */
static bool await_exit(pid_t pid, int64_t patience_ms, int *status)
{
    struct pollfd exit = {pidfd_open(pid, 0), POLLIN};
    int64_t deadline = clock_steady_ms() + patience_ms;
    pid_t found = 0;
    for (int pause = 1;
         (found = waitpid(pid, status, WNOHANG | WUNTRACED)) == 0 && clock_steady_ms() < deadline;
         pause = MIN_OF(2 * pause, LONGEST_PAUSE_MS))
        poll(&exit, 1, pause);
    if (exit.fd >= 0)
        close(exit.fd);
    return found < 0 || (found == pid && !WIFSTOPPED(*status));
}

/* One that a hung file system keeps from dying is left behind, since it holds none of the job's
 * resources. The alarm is for one that outlives its shepherd. */
static bool run_errand(const struct errand *errand)
{
    pid_t pid = detach_fork();
    if (pid == 0) {
        detach_descriptors(STDERR_FILENO + 1, errand->answer);
        detach_signal_mask();
        alarm(errand->seconds);
        _exit(errand->run(errand) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    if (pid > 0 && !await_exit(pid, errand->seconds * INT64_C(1000), &status) &&
        kill(pid, SIGKILL) == 0 && !await_exit(pid, DYING_MS, &status))
        log_line(
            "leaving process %d behind, since KILL does not end it; look for a hung file system",
            pid);
    return status == 0;
}

static bool act_as_job(const struct launch *launch)
{
    struct account account = {0};
    struct error ignored;
    bool ok = private_enter(&launch->mounts, &ignored) &&
              account_become(&launch->order->job.owner, &account, &ignored);
    account_free(&account);
    return ok;
}

static bool append(const struct errand *errand)
{
    if (!act_as_job(errand->launch))
        return false;
    int fd = open(errand->path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);
    return fd >= 0 && fd_write_all(fd, errand->text, strlen(errand->text)) && close(fd) == 0;
}

static bool remove_file(const struct errand *errand)
{
    struct stat found;
    return act_as_job(errand->launch) && lstat(errand->path, &found) == 0 &&
           S_ISREG(found.st_mode) && unlink(errand->path) == 0;
}

static bool remove_tree(const struct errand *errand)
{
    struct error ignored;
    return account_take_ids(errand->owner, &ignored) && scratch_remove_tree(errand->path);
}

/* It answers with a byte if the folder is not empty. */
static bool remove_empty(const struct errand *errand)
{
    return rmdir(errand->path) == 0 || errno == ENOENT || fd_write_all(errand->answer, "", 1);
}

static bool remove_sandbox(const struct errand *errand)
{
    struct account account = {0};
    struct error ignored;
    if (!account_become(errand->owner, &account, &ignored))
        return false;
    char *path = scratch_path(account.home, errand->record);
    bool ok = scratch_remove_tree(path);
    free(path);
    account_free(&account);
    return ok;
}

/* It answers with the command in the form of a context, or else with the cause. */
static bool compose(const struct errand *errand)
{
    struct account account = {0};
    struct error err;
    struct buf bytes = {0};
    bool ok = account_become(errand->owner, &account, &err);
    if (ok) {
        struct command command = command_compose(errand->launch, &account, NULL, 0);
        struct context answer = {command.env, command.invocation.words,
                                 .shell = command.invocation.program};
        codec_encode(&context_schema, &answer, 0, &bytes);
    } else {
        buf_add_text(&bytes, err.text);
    }
    return fd_write_all(errand->answer, bytes.data, bytes.size) && ok;
}

bool errand_compose(const struct launch *launch, struct command *command, struct error *err)
{
    int fd = memfd_create("command", MFD_CLOEXEC);
    if (fd < 0)
        return FAIL_ERRNO(err, "cannot prepare for the launch hooks");
    struct context answer;
    struct buf bytes = {0};
    object_init(&context_schema, &answer);
    bool ran = run_errand(&(struct errand){compose, BRIEF_SECONDS, &launch->order->job.owner,
                                           .launch = launch, .answer = fd});
    lseek(fd, 0, SEEK_SET);
    bool ok = fd_read_all(fd, "the job's command", 64 * MIB, &bytes, err) &&
              (ran ? codec_decode(&context_schema, &answer, bytes.data, bytes.size, err)
                   : FAIL(err, ERR_BAD_USER, "%s",
                          text_or(bytes.size ? bytes.data : NULL,
                                  "the job's owner could not be looked up in time")));
    *command = (struct command){{answer.shell, answer.args}, answer.env};
    close(fd);
    buf_free(&bytes);
    return ok;
}

void errand_append(const struct launch *launch, const char *path, const char *text)
{
    run_errand(
        &(struct errand){append, BRIEF_SECONDS, .path = path, .text = text, .launch = launch});
}

void errand_remove_file(const struct launch *launch, const char *path)
{
    run_errand(&(struct errand){remove_file, BRIEF_SECONDS, .path = path, .launch = launch});
}

/* Most are empty, and rmdir() follows no link. The owner may be able only to empty it. */
void errand_remove_folder(const struct identity *owner, const char *path)
{
    if (rmdir(path) == 0 || errno == ENOENT)
        return;
    run_errand(&(struct errand){remove_tree, REMOVE_SECONDS, owner, .path = path});
    if (rmdir(path) != 0 && errno != ENOENT)
        log_line("cannot remove all of %s; remove it by hand", path);
}

/* False if it has gone, or if its file system does not answer. */
static bool is_left_after_rmdir(const char *path)
{
    int answer = memfd_create("answer", MFD_CLOEXEC);
    if (answer < 0)
        return true;
    if (!run_errand(&(struct errand){remove_empty, BRIEF_SECONDS, .path = path, .answer = answer}))
        log_line("cannot reach %s; if it is there, remove it by hand", path);
    bool is_left = lseek(answer, 0, SEEK_END) > 0;
    close(answer);
    return is_left;
}

void errand_remove_far_folder(const struct identity *owner, const char *path)
{
    if (!is_left_after_rmdir(path))
        return;
    run_errand(&(struct errand){remove_tree, REMOVE_SECONDS, owner, .path = path});
    if (is_left_after_rmdir(path))
        log_line("cannot remove all of %s; remove it by hand", path);
}

void errand_clear_scratch(const struct record *record, bool sandbox)
{
    char *path = scratch_path(SCRATCH_ROOT, record);
    struct errand errand = {remove_sandbox, REMOVE_SECONDS, &record->owner, record};
    errand_remove_folder(&record->owner, path);
    if (sandbox && !run_errand(&errand))
        log_line("cannot remove the sandbox ~%s/berth.%" PRId64 ".%" PRId64 ".*; remove it by hand",
                 text_or(record->owner.user, ""), record->status.job_id, record->status.run);
    free(path);
}

#include "agent/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/command.h"
#include "agent/detach.h"
#include "agent/enclosure.h"
#include "agent/environment.h"
#include "agent/environment_pbs.h"
#include "agent/notice.h"
#include "agent/scratch.h"
#include "agent/stage_output.h"
#include "base/file.h"
#include "model/codec.h"
#include "model/value.h"

#define FALLBACK_WORKDIR "/tmp"

/* The child's state. It ends in exec or _exit, so none of it is freed. */
struct child {
    const struct launch *launch;
    const struct job *job;
    struct share share;
    bool placed;
    pid_t shepherd;
    struct account account;
    char *workdir;
    struct command command;
};

void launch_tell(const struct launch *launch, const char *text)
{
    struct buf line = {0};
    notice_problem(&launch->order->job, launch->site->name, text, &line);
    fd_write_all(STDERR_FILENO, line.data, line.size);
    buf_free(&line);
}

static bool enter_enclosure(struct child *child, struct error *err)
{
    return enclosure_enter(&child->launch->record->cgroups, &child->share, child->placed, err) &&
           private_enter(&child->launch->mounts, err);
}

static bool become_owner(struct child *child, struct error *err)
{
    return account_become(&child->job->owner, &child->account, err);
}

static bool redirect(int target, const char *path, int flags, struct error *err)
{
    int fd = open(path, flags | O_NOCTTY, 0666);
    if (fd < 0 || dup2(fd, target) < 0)
        return FAIL(err, ERR_SYSTEM, "cannot open %s: %s; %s", path, strerror(errno),
                    target == STDIN_FILENO ? "give an input file that the job's owner can read"
                                           : "send output to a folder that exists on the node and "
                                             "that the job's owner can write");
    close(fd);
    return true;
}

static bool spool_output(struct child *child, struct error *err)
{
    return stage_output_prepare(child->launch, err);
}

/* Output is always opened to append, so that two writers to one file never overwrite each other. */
static bool open_streams(struct child *child, struct error *err)
{
    const struct order *order = child->launch->order;
    int flags = O_WRONLY | O_CREAT | O_APPEND | (stage_output_appends(order) ? 0 : O_TRUNC);
    char *input = environment_stream_path(order, STDIN_FILENO);
    char *output = stage_output_path(child->launch, STDOUT_FILENO);
    char *error = stage_output_path(child->launch, STDERR_FILENO);
    umask((mode_t)child->launch->context.umask);
    bool ok =
        (child->job->capture || redirect(STDERR_FILENO, error, flags, err)) &&
        (child->job->capture || text_equal(output, error)
             ? dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 || FAIL_ERRNO(err, "cannot share %s", output)
             : redirect(STDOUT_FILENO, output, flags, err)) &&
        redirect(STDIN_FILENO, input, O_RDONLY, err);
    free(error);
    free(output);
    free(input);
    return ok;
}

bool launch_make_folder(const char *path, struct error *err)
{
    mode_t old = umask(0);
    bool ok = mkdir(path, 0700) == 0;
    umask(old);
    return ok ||
           FAIL(err, ERR_SYSTEM,
                "cannot make %s: %s; the job's owner needs room and permission to write there",
                path, strerror(errno));
}

static bool make_tmpdir(struct child *child, struct error *err)
{
    char *tmpdir = scratch_path(SCRATCH_ROOT, child->launch->record);
    bool ok = launch_make_folder(tmpdir, err);
    free(tmpdir);
    return ok;
}

bool launch_enter_folder(const struct launch *launch, char **path, struct error *err)
{
    if (chdir(*path) == 0)
        return true;
    char *text = text_format("couldn't chdir to `%s': %s: going to " FALLBACK_WORKDIR " instead",
                             *path, strerror(errno));
    launch_tell(launch, text);
    free(text);
    text_set(path, FALLBACK_WORKDIR);
    return chdir(*path) == 0 || FAIL_ERRNO(err, "cannot enter " FALLBACK_WORKDIR);
}

static bool enter_workdir(struct child *child, struct error *err)
{
    child->workdir = command_workdir(child->launch, &child->account);
    /* A stage-in has made the sandbox already. */
    if (child->launch->context.sandbox && !child->job->stagein &&
        !launch_make_folder(child->workdir, err))
        return false;
    return launch_enter_folder(child->launch, &child->workdir, err);
}

static bool compose(struct child *child, struct error *err)
{
    child->command = command_compose(child->launch, &child->account, child->workdir, getpid());
    command_take_given(&child->command, &child->launch->given);
    return child->command.invocation.program ||
           FAIL(err, ERR_USAGE, "the job has neither a script nor a program; submit it with one");
}

/* Behind a login shell, these faults would look like the script's own exit status. */
static bool check_script(struct child *child, struct error *err)
{
    const char *interpreter = child->command.invocation.interpreter;
    if (!interpreter)
        return true;
    char *path = text_format("%s/" SPOOL_SCRIPT, child->launch->folder);
    bool readable =
        access(path, R_OK) == 0 ||
        FAIL(err, ERR_SYSTEM,
             "cannot read %s: %s; every user must be able to enter the folders above it", path,
             strerror(errno));
    free(path);
    if (!readable)
        return false;
    return !strchr(interpreter, '/') || access(interpreter, X_OK) == 0 ||
           FAIL(err, ERR_SYSTEM,
                "cannot run the script with %s: %s; name an interpreter that this node has",
                interpreter, strerror(errno));
}

static rlim_t capped(int64_t wanted, rlim_t most)
{
    return wanted == UNSET ? most : MIN_OF((rlim_t)wanted, most);
}

bool launch_set_limits(const struct context *context, struct error *err)
{
    VEC_EACH (wanted, &context->limits) {
        struct rlimit limit;
        if (wanted->resource >= RLIMIT_NLIMITS || getrlimit((int)wanted->resource, &limit) != 0)
            continue;
        limit.rlim_max = capped(wanted->hard, limit.rlim_max);
        limit.rlim_cur = capped(wanted->soft, limit.rlim_max);
        if (setrlimit((int)wanted->resource, &limit) != 0)
            return FAIL_ERRNO(err, "cannot set resource limit %d", (int)wanted->resource);
    }
    return true;
}

static bool set_limits(struct child *child, struct error *err)
{
    return launch_set_limits(&child->launch->context, err);
}

static bool execute(struct child *child, struct error *err)
{
    /* A sweeper may already have passed, and could not have known this process for the job's. */
    if (getppid() != child->shepherd)
        return FAIL(err, ERR_SYSTEM, "the job's shepherd was lost before it could start");
    struct command *command = &child->command;
    strings_give(&command->env, NULL);
    strings_give(&command->invocation.words, NULL);
    environ = command->env.items;
    execvp(command->invocation.program, command->invocation.words.items);
    return FAIL(err, ERR_SYSTEM, "exec of %s failed: %s; name a program that this node can run",
                command->invocation.program, strerror(errno));
}

static _Noreturn void become_script(struct child *child, int complaint)
{
    static bool (*const steps[])(struct child *, struct error *) = {
        enter_enclosure, become_owner, spool_output, open_streams, make_tmpdir,
        enter_workdir,   compose,      check_script, set_limits,   execute,
    };
    struct error err = {0};
    setsid();
    if (child->job->capture)
        dup2(child->launch->capture.write_end, STDERR_FILENO);
    detach_descriptors(child->job->capture ? STDERR_FILENO : STDERR_FILENO + 1, complaint);
    detach_signal_mask();
    size_t i = 0;
    while (steps[i](child, &err))
        i++;
    bool is_nodes = steps[i] == make_tmpdir && !strstr(err.text, strerror(EDQUOT));
    fd_write_all(complaint, err.text, strlen(err.text));
    launch_tell(child->launch, err.text);
    _exit(is_nodes ? LAUNCH_NODE_FAULT : EXIT_FAILURE);
}

/* An empty script would run, and pass for a success. */
static bool has_files(const struct order *order)
{
    return order->rank != 0 || ((!order->job.script_hash || order->files.script.size) &&
                                (!order->job.context_hash || order->files.context.size));
}

bool launch_decode_context(struct launch *launch, struct error *err)
{
    const struct buf *bytes = &launch->order->files.context;
    object_free(&context_schema, &launch->context);
    if (!bytes->size ||
        (codec_decode(&context_schema, &launch->context, bytes->data, bytes->size, err) &&
         object_check(&context_schema, &launch->context, err)))
        return true;
    error_prefix(err, "the job's environment is unreadable, so submit it again: ");
    return false;
}

bool launch_read_context(struct launch *launch, struct error *err)
{
    if (!has_files(launch->order))
        return FAIL(err, ERR_STORE,
                    "the store has lost this job's script or environment: submit it again");
    return launch_decode_context(launch, err);
}

static bool write_files(const struct launch *launch, struct error *err)
{
    const struct job *job = &launch->order->job;
    const struct buf *script = &launch->order->files.script;
    struct buf nodes = {0};
    bool ok = !script->size || spool_give(launch->folder, SPOOL_SCRIPT, script, &job->owner, err);
    const char *after = invocation_after_profiles(script);
    if (ok && after)
        ok = spool_give(launch->folder, SPOOL_AFTER_PROFILES,
                        &(struct buf){(char *)after, strlen(after)}, &job->owner, err);
    if (ok && job->dialect == DIALECT_PBS && launch->order->rank == 0)
        ok = environment_node_file(job, &nodes, err) &&
             spool_give(launch->folder, SPOOL_NODES, &nodes, &job->owner, err);
    buf_clear(&nodes);
    if (ok && job->dialect == DIALECT_PBS && launch->order->rank == 0)
        environment_gpu_file(job, &nodes);
    ok = ok && (!nodes.size || spool_give(launch->folder, GPU_FILE_NAME, &nodes, &job->owner, err));
    buf_free(&nodes);
    return ok;
}

static bool fork_child(struct launch *launch, struct child *child, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return FAIL_ERRNO(err, "cannot make a pipe");
    pid_t pid = enclosure_fork(&launch->record->cgroups, &child->placed);
    if (pid == 0)
        become_script(child, ends[1]);
    if (pid < 0)
        error_set_errno(err, "cannot start a process; check the node's memory and process limits");
    close(ends[1]);
    launch->pid = pid;
    launch->placed = child->placed;
    launch->complaint = ends[0];
    return pid > 0;
}

void launch_enclose(struct launch *launch)
{
    if (launch->enclosed)
        return;
    struct share share = enclosure_share(launch->site, launch->order, &launch->record->status);
    struct error ignored;
    launch->enclosed = enclosure_make(&launch->record->cgroups, &share, &ignored);
    enclosure_share_free(&share);
}

bool launch_hold(struct launch *launch, struct error *err)
{
    const struct cgroup *tracker = cgroups_find(&launch->record->cgroups, ABILITY_CGROUP_KILL);
    struct share share = enclosure_share(launch->site, launch->order, &launch->record->status);
    bool ok =
        launch->order->rank != 0 || (launch_read_context(launch, err) && write_files(launch, err));
    if (ok && !launch->enclosed)
        ok = launch->enclosed = enclosure_make(&launch->record->cgroups, &share, err);
    launch->placed = ok && tracker && tracker->unified;
    enclosure_share_free(&share);
    return ok;
}

bool launch_start(struct launch *launch, struct error *err)
{
    struct child child = {
        .launch = launch,
        .job = &launch->order->job,
        .share = enclosure_share(launch->site, launch->order, &launch->record->status),
        .shepherd = getpid(),
    };
    bool ok = launch_read_context(launch, err) && write_files(launch, err) &&
              (!child.job->capture || capture_open(&launch->capture, &child.job->owner, err)) &&
              (launch->enclosed ||
               (launch->enclosed = enclosure_make(&launch->record->cgroups, &child.share, err))) &&
              fork_child(launch, &child, err);
    enclosure_share_free(&child.share);
    return ok;
}

char *launch_complaint(const struct launch *launch)
{
    struct error err;
    ssize_t size = read(launch->complaint, err.text, sizeof err.text);
    return size > 0 ? mem_copy(err.text, (size_t)size) : NULL;
}

#include "agent/task.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/command.h"
#include "agent/detach.h"
#include "agent/enclosure.h"
#include "agent/environment.h"
#include "agent/errand.h"
#include "agent/scratch.h"
#include "agent/task_environment.h"
#include "agent/task_hook.h"

/* Profiles may set the PATH afresh. */
#define MEND_PATH \
    "case :$PATH: in *:$" VARIABLE_COMMANDS ":*) ;; *) PATH=$" VARIABLE_COMMANDS ":$PATH ;; esac"

/* The child's state. It ends in exec or _exit, so none of it is freed. */
struct child {
    const struct task_start *start;
    struct launch launch; /* the part's, with the step's context */
    struct account account;
    char *workdir;
    struct command command;
    struct command given; /* by launch hooks */
    struct error refusal; /* theirs, until the task has streams to tell it on */
    int exit_code;
};

static bool take_streams(struct child *child, struct error *err)
{
    const struct task_start *start = child->start;
    setsid();
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (start->streams[fd] >= 0 && dup2(start->streams[fd], fd) < 0)
            return FAIL_ERRNO(err, "cannot take the task's streams");
    /* Becoming the owner must not hand over any of the usher's. */
    detach_descriptors_but(pmi_task_fd(start->pmi, (size_t)start->index),
                           start->turn[start->index == 0]);
    return !start->has_terminal || ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0 ||
           FAIL_ERRNO(err, "cannot take the terminal");
}

static bool enter_enclosure(struct child *child, struct error *err)
{
    const struct launch *launch = &child->launch;
    struct share share = enclosure_share(launch->site, launch->order, &launch->record->status);
    return enclosure_enter(&launch->record->cgroups, &share, child->start->placed, err);
}

static bool become_owner(struct child *child, struct error *err)
{
    if (!account_become(&child->launch.order->job.owner, &child->account, err))
        return false;
    umask((mode_t)child->launch.context.umask);
    detach_signal_mask();
    return true;
}

/* The script, or another task, may have made it. */
static bool make_own_folder(const char *path, struct error *err)
{
    struct stat folder;
    return launch_make_folder(path, err) ||
           (lstat(path, &folder) == 0 && S_ISDIR(folder.st_mode) && folder.st_uid == getuid());
}

static bool make_tmpdir(struct child *child, struct error *err)
{
    return make_own_folder(scratch_path(SCRATCH_ROOT, child->launch.record), err);
}

static bool enter_workdir(struct child *child, struct error *err)
{
    const struct task_start *start = child->start;
    child->workdir = start->plan->workdir ? text_copy(start->plan->workdir)
                                          : command_workdir(start->launch, &child->account);
    if (!start->plan->workdir && start->launch->context.sandbox &&
        !make_own_folder(child->workdir, err))
        return false;
    return launch_enter_folder(&child->launch, &child->workdir, err);
}

static bool open_files(struct child *child, struct error *err)
{
    return child->start->has_terminal || task_open_files(child->start, err);
}

/* Whatever became of the first task, the others must not wait for it any longer. */
static bool end_turn(struct child *child, struct error *err)
{
    int fd = child->start->turn[child->start->index == 0];
    if (fd >= 0)
        close(fd);
    return true;
}

static bool bind_cpus(struct child *child, struct error *err)
{
    return task_bind(child->start, err);
}

static void add_program(const struct task_start *start, const struct step_program *program,
                        struct strings *words)
{
    int64_t offset = 0;
    VEC_EACH (span, &program->tasks)
        if (span->first < start->number)
            offset += (MIN_OF(span->last, start->number - 1) - span->first) / span->step + 1;
    VEC_EACH (arg, &program->args) {
        struct buf word = {0};
        for (const char *c = *arg; *c; c++)
            if (c[0] == '%' && (c[1] == 't' || c[1] == 'o'))
                buf_printf(&word, "%" PRId64, *++c == 't' ? start->number : offset);
            else
                buf_add_char(&word, *c);
        strings_give(words, buf_take(&word));
    }
}

static bool choose_program(struct child *child, struct error *err)
{
    const struct task_start *start = child->start;
    const struct context *context = &start->plan->context;
    struct invocation *invocation = &child->command.invocation;
    *invocation = (struct invocation){0};
    VEC_EACH (program, &start->plan->programs)
        if (!invocation->words.count && spans_contain(&program->tasks, start->number))
            add_program(start, program, &invocation->words);
    if (start->plan->programs.count && !invocation->words.count)
        return FAIL(err, ERR_USAGE, "no program is given for task %" PRId64, start->number);
    if (!start->plan->programs.count)
        VEC_EACH (arg, &context->args)
            strings_add(&invocation->words, *arg);
    if (invocation->words.count) {
        invocation->program = text_copy(invocation->words.items[0]);
        return true;
    }
    invocation->program = text_copy(invocation_shell(context, child->account.shell));
    invocation->words = (struct strings){0};
    strings_give(&invocation->words, text_format("-%s", basename(invocation->program)));
    if (!pairs_get(&child->command.env, "PROMPT_COMMAND"))
        pairs_set(&child->command.env, "PROMPT_COMMAND", MEND_PATH);
    return true;
}

static bool complete_command(struct child *child, struct error *err)
{
    const struct task_start *start = child->start;
    struct spans gpus = {0};
    if (!task_gpus(start, &gpus, err))
        return false;
    task_add_variables(start, &gpus, &child->command.env);
    VEC_FREE(&gpus);
    pmi_enter_task(start->pmi, (size_t)start->index, &child->command.env);
    return choose_program(child, err);
}

/* While standard error is still the node's log. */
static bool ask_hooks(struct child *child, struct error *err)
{
    struct error *refusal = &child->refusal;
    if (!task_hooks_exist(&child->launch) ||
        !errand_compose(&child->launch, &child->command, refusal))
        return true;
    child->account.shell = text_copy(pairs_get(&child->command.env, "SHELL"));
    if (complete_command(child, refusal) &&
        task_hooks_run(&child->launch, &child->command, refusal))
        child->given = child->command;
    return true;
}

static bool heed_hooks(struct child *child, struct error *err)
{
    *err = child->refusal;
    return err->code == ERR_NONE;
}

static bool compose(struct child *child, struct error *err)
{
    child->command = command_compose(&child->launch, &child->account, child->workdir, getpid());
    if (!complete_command(child, err))
        return false;
    command_take_given(&child->command, &child->given);
    task_show_gpus(child->start, &child->command.env);
    return true;
}

static bool set_limits(struct child *child, struct error *err)
{
    return launch_set_limits(&child->launch.context, err);
}

static bool wrap(struct child *child, struct error *err)
{
    /* The step may be over, and nobody could have known this process for one of its own. */
    if (getppid() != child->start->usher)
        return FAIL(err, ERR_SYSTEM, "the step was lost before its task could start");
    return task_run_prolog(child->start, &child->command.env, err) &&
           task_wrap(child->start, &child->command.env, err);
}

/* A program that is not on the PATH may be in the working folder. */
static bool execute(struct child *child, struct error *err)
{
    struct command *command = &child->command;
    const char *program = command->invocation.program;
    environment_set_number(&command->env, "SLURM_TASK_PID", getpid());
    if (!pairs_get(&command->env, "SLURM_PROCID"))
        pairs_set(&command->env, "SLURM_TASK_PID", NULL);
    strings_give(&command->env, NULL);
    strings_give(&command->invocation.words, NULL);
    environ = command->env.items;
    execvp(program, command->invocation.words.items);
    if (errno == ENOENT && !strchr(program, '/'))
        execvp(text_format("./%s", program), command->invocation.words.items);
    child->exit_code = errno;
    return FAIL(err, ERR_SYSTEM, "execve(): %s: %s", program, strerror(child->exit_code));
}

_Noreturn void task_become(const struct task_start *start)
{
    static bool (*const stages[])(struct child *, struct error *) = {
        ask_hooks,   take_streams,  heed_hooks, enter_enclosure, become_owner,
        make_tmpdir, enter_workdir, open_files, end_turn,        bind_cpus,
        compose,     set_limits,    wrap,       execute,
    };
    struct child child = {start, *start->launch, .exit_code = EXIT_FAILURE};
    struct error err = {0};
    child.launch.context = start->plan->context;
    for (size_t i = 0; stages[i](&child, &err);)
        i++;
    launch_tell(&child.launch, err.text);
    _exit(child.exit_code);
}

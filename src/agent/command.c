#include "agent/command.h"

#include <unistd.h>

#include "agent/checkpoint.h"
#include "agent/environment.h"
#include "agent/scratch.h"

char *command_workdir(const struct launch *launch, const struct account *account)
{
    return launch->context.sandbox ? scratch_path(account->home, launch->record)
                                   : text_copy(text_or(launch->order->job.workdir, account->home));
}

/* The list frees the text. */
static const char *keep(struct strings *kept, char *text)
{
    strings_give(kept, text);
    return text;
}

struct command command_compose(const struct launch *launch, const struct account *account,
                               const char *workdir, pid_t pid)
{
    const struct order *order = launch->order;
    struct strings kept = {0};
    const char *checkpoints = keep(&kept, checkpoint_folder(launch->site, &order->job));
    const char *script = keep(&kept, text_format("%s/" SPOOL_SCRIPT, launch->folder));
    /* The saved state is the owner's, so nobody else looks into it. */
    bool may_restart = order->run > 1 && geteuid() == order->job.owner.uid;
    struct setting setting = {
        .order = order,
        .site = launch->site,
        .node = launch->site->name,
        .berth_home = launch->site->home,
        .commands = launch->site->commands,
        .token = launch->record->token,
        .home = account->home,
        .shell = invocation_shell(&launch->context, account->shell),
        .workdir = workdir ? workdir : keep(&kept, command_workdir(launch, account)),
        .tmpdir = keep(&kept, scratch_path(SCRATCH_ROOT, launch->record)),
        .node_file = keep(&kept, text_format("%s/" SPOOL_NODES, launch->folder)),
        .pid = pid,
        .notice_file = keep(&kept, text_format("%s/" SPOOL_NOTICE, launch->folder)),
        .checkpoint_dir = keep(&kept, text_format("%s/" CHECKPOINT_NEW, checkpoints)),
        .restart_dir = may_restart ? keep(&kept, checkpoint_find(checkpoints)) : NULL,
    };
    struct command command = {
        invocation_make(&launch->context, setting.shell, &order->files.script, script)};
    environment_build(&setting, &launch->context, &command.env);
    if (setting.restart_dir)
        checkpoint_wrap(setting.restart_dir, &command.invocation);
    strings_free(&kept);
    return command;
}

void command_take_given(struct command *command, const struct command *given)
{
    static const char *const own[] = {VARIABLE_MARK, "PWD", "SLURM_TASK_PID"};
    struct invocation *invocation = &command->invocation;
    struct strings env = {0};
    if (!given->invocation.program)
        return;
    VEC_EACH (variable, &given->env)
        strings_add(&env, *variable);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        pairs_set(&env, own[i], pairs_get(&command->env, own[i]));
    strings_free(&command->env);
    command->env = env;
    /* Behind another program, such as a container's, the node need not have the interpreter. */
    if (!text_equal(invocation->program, given->invocation.program))
        text_set(&invocation->interpreter, NULL);
    text_set(&invocation->program, given->invocation.program);
    strings_free(&invocation->words);
    VEC_EACH (word, &given->invocation.words)
        strings_add(&invocation->words, *word);
    if (!invocation->words.count)
        strings_add(&invocation->words, invocation->program);
}

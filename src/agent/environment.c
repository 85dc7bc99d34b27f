#include "agent/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/gpu_access.h"
#include "agent/pmi_environment.h"
#include "model/pattern.h"
#include "notation/slurm_variables.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

void environment_set_number(struct strings *env, const char *name, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    pairs_set(env, name, text);
}

static void add_login(const struct setting *setting, struct strings *env)
{
    const char *user = setting->order->job.owner.user;
    const char *const pairs[][2] = {
        {"HOME", setting->home}, {"SHELL", setting->shell}, {"USER", user}, {"LOGNAME", user}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (!pairs_get(env, pairs[i][0]))
            pairs_set(env, pairs[i][0], pairs[i][1]);
}

static void put_commands_first(const char *commands, struct strings *env)
{
    const char *path = text_or(pairs_get(env, "PATH"), DEFAULT_PATH);
    const char *rest = text_after(path, commands);
    struct buf whole = {0};
    if (!rest || *rest != ':')
        buf_printf(&whole, "%s%s", commands, *path ? ":" : "");
    buf_add_text(&whole, path);
    pairs_set(env, "PATH", buf_text(&whole));
    buf_free(&whole);
}

void environment_build(const struct setting *setting, const struct context *context,
                       struct strings *env)
{
    static void (*const dialects[])(const struct setting *, struct strings *) = {
        [DIALECT_PBS] = environment_add_pbs,
        [DIALECT_SLURM] = environment_add_slurm,
    };
    VEC_EACH (variable, &context->env)
        if (strchr(*variable, '=') && !job_variable_is_stale(*variable))
            strings_add(env, *variable);
    add_login(setting, env);
    put_commands_first(setting->commands, env);
    pairs_set(env, "BERTH_HOME", setting->berth_home);
    pairs_set(env, VARIABLE_COMMANDS, setting->commands);
    pairs_set(env, VARIABLE_MARK, setting->token);
    pairs_set(env, "BERTH_NOTICE", setting->notice_file);
    pairs_set(env, "BERTH_CHECKPOINT_DIR", setting->checkpoint_dir);
    pairs_set(env, "BERTH_RESTART_DIR", setting->restart_dir);
    environment_set_number(env, "BERTH_RESTART_COUNT", setting->order->run - 1);
    pairs_set(env, "ENVIRONMENT", "BATCH");
    pairs_set(env, "PWD", setting->workdir);
    pairs_set(env, "TMPDIR", setting->tmpdir);
    dialects[setting->order->job.dialect](setting, env);
    pmi_environment_for_job(setting, context, env);
    gpu_environment(setting->site, setting->order, NULL, env);
}

char *environment_stream_path(const struct order *order, int stream)
{
    const struct job *job = &order->job;
    bool is_apart = stream == STDERR_FILENO && job->join == JOIN_NONE && job->error_path;
    const char *pattern =
        is_apart || job->join == JOIN_TO_ERROR ? job->error_path : job->output_path;
    struct buf path = {0};
    pattern_expand(text_or(stream == STDIN_FILENO ? job->input_path : pattern, "/dev/null"), job,
                   order->server, &path);
    return buf_take(&path);
}

#include "agent/invocation.h"

#include <stdlib.h>
#include <string.h>

#include "agent/environment.h"
#include "agent/spool.h"

#define PLAIN_SHELL "/bin/sh"

/* Profiles may set the PATH afresh, so Berth's commands go back in front after them. */
#define SH_PATH "export PATH=\"$" VARIABLE_COMMANDS ":$PATH\"; "
#define SH_EXEC SH_PATH "exec \"$@\""
#define SH_SOURCE SH_PATH ". \"$0\""
#define CSH_EXEC "setenv PATH \"${" VARIABLE_COMMANDS "}:$PATH\"; exec $argv:q"

static const char *const sh_family[] = {"sh",    "bash", "dash", "ash", "ksh",
                                        "ksh93", "mksh", "zsh",  NULL};
static const char *const csh_family[] = {"csh", "tcsh", "bsd-csh", NULL};
static const char *const refusers[] = {"", "nologin", "false", "true", NULL};

static bool is_one_of(const char *path, const char *const *names)
{
    while (*names && !text_equal(*names, basename(path)))
        names++;
    return *names != NULL;
}

const char *invocation_shell(const struct context *context, const char *account_shell)
{
    if (context->shell)
        return context->shell;
    return account_shell && !is_one_of(account_shell, refusers) ? account_shell : PLAIN_SHELL;
}

/* Reads the #! line as the kernel would: a program, and all the rest as one argument. Doing it here
 * lets scripts run from a state folder that is mounted noexec. */
static void read_first_line(const struct buf *script, char **program, char **argument)
{
    const char *c = text_after(buf_text(script), "#!");
    if (!c)
        return;
    c += strspn(c, " \t");
    size_t size = strcspn(c, " \t\r\n");
    *program = size ? mem_copy(c, size) : NULL;
    c += size;
    c += strspn(c, " \t");
    for (size = strcspn(c, "\n"); size && strchr(" \t\r", c[size - 1]);)
        size--;
    *argument = *program && size ? mem_copy(c, size) : NULL;
}

static bool asks_for_login(const char *interpreter, const char *argument)
{
    if (!argument || !is_one_of(interpreter, sh_family))
        return false;
    return text_equal(argument, "--login") || (argument[0] == '-' && argument[1] != '-' &&
                                               strchr(argument, 'l') && !strchr(argument, ' '));
}

static bool is_bash(const char *interpreter)
{
    return text_equal(basename(interpreter), "bash");
}

/* A bash script can tell if it is sourced, and some then skip their work. So bash runs it as usual,
 * and mends the PATH from BASH_ENV, which it reads after the profiles. */
const char *invocation_after_profiles(const struct buf *script)
{
    char *interpreter = NULL;
    char *argument = NULL;
    read_first_line(script, &interpreter, &argument);
    bool needed = asks_for_login(interpreter, argument) && is_bash(interpreter);
    free(interpreter);
    free(argument);
    return needed ? SH_PATH "unset BASH_ENV\n" : NULL;
}

/* A shell that Berth cannot speak to leaves the profiles to the plain one. */
static void add_login_shell(struct invocation *invocation, const char *shell)
{
    struct strings *words = &invocation->words;
    bool is_csh = is_one_of(shell, csh_family);
    if (!is_csh && !is_one_of(shell, sh_family))
        shell = PLAIN_SHELL;
    invocation->program = text_copy(shell);
    strings_give(words, text_format("-%s", basename(shell)));
    if (!is_csh)
        strings_add(words, "-l");
    strings_add(words, "-c");
    strings_add(words, is_csh ? CSH_EXEC : SH_EXEC);
    if (!is_csh)
        strings_add(words, basename(shell));
}

static void add_script(struct invocation *invocation, const char *shell, const struct buf *script,
                       const char *script_path)
{
    struct strings *words = &invocation->words;
    char *argument = NULL;
    read_first_line(script, &invocation->interpreter, &argument);
    if (!invocation->interpreter)
        invocation->interpreter = text_copy(shell);
    bool login = asks_for_login(invocation->interpreter, argument);
    if (login && is_bash(invocation->interpreter)) {
        strings_add(words, "/usr/bin/env");
        strings_add(words, "BASH_ENV=${0%/*}/" SPOOL_AFTER_PROFILES);
    }
    strings_add(words, invocation->interpreter);
    if (argument)
        strings_add(words, argument);
    if (login && !is_bash(invocation->interpreter)) {
        strings_add(words, "-c");
        strings_add(words, SH_SOURCE);
    }
    strings_add(words, script_path);
    free(argument);
}

struct invocation invocation_make(const struct context *context, const char *shell,
                                  const struct buf *script, const char *script_path)
{
    struct invocation invocation = {0};
    if (script->size && context->login)
        add_login_shell(&invocation, shell);
    if (script->size)
        add_script(&invocation, shell, script, script_path);
    VEC_EACH (argument, &context->args)
        strings_add(&invocation.words, *argument);
    if (!invocation.program && invocation.words.count)
        invocation.program = text_copy(invocation.words.items[0]);
    return invocation;
}

void invocation_free(struct invocation *invocation)
{
    text_set(&invocation->program, NULL);
    text_set(&invocation->interpreter, NULL);
    strings_free(&invocation->words);
}

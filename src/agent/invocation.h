/* The command line that starts a job. Whatever shell text it has is constant: users' words travel
 * as arguments. Each shell on the way execs the next program, so the script keeps the first pid,
 * and its signals and exit status are its own. Nothing here does I/O. */
#pragma once

#include "model/context.h"

struct invocation {
    char *program;        /* to exec; looked for on the PATH if it has no slash */
    struct strings words; /* its argv */
    char *interpreter;    /* what will read the script; NULL if there is no script */
};

struct command {
    struct invocation invocation;
    struct strings env;
};

/* The shell that a job uses, given the one in its owner's account. */
const char *invocation_shell(const struct context *context, const char *account_shell);

/* What must be in SPOOL_AFTER_PROFILES, beside the script, if it needs one; else NULL. */
const char *invocation_after_profiles(const struct buf *script);

/* `program` is left NULL if there is nothing to run. */
struct invocation invocation_make(const struct context *context, const char *shell,
                                  const struct buf *script, const char *script_path);
void invocation_free(struct invocation *invocation);

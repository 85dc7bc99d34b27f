/* A job's command line and variables, put together from its order, its owner's account and what an
 * earlier run saved. */
#pragma once

#include "agent/account.h"
#include "agent/invocation.h"
#include "agent/launch.h"

struct command {
    struct invocation invocation;
    struct strings env;
};

/* The folder that the job asks to work in. */
char *command_workdir(const struct launch *launch, const struct account *account);

/* As the owner: what starts the script as process `pid`. A NULL `workdir` is the one asked for. */
struct command command_compose(const struct launch *launch, const struct account *account,
                               const char *workdir, pid_t pid);

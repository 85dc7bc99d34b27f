/* A job's command line and variables, put together from its order, its owner's account and what an
 * earlier run saved. */
#pragma once

#include "agent/account.h"
#include "agent/launch.h"

/* The folder that the job asks to work in. */
char *command_workdir(const struct launch *launch, const struct account *account);

/* Takes over what launch hooks left, if any ran, but for what only the real start could know. */
void command_take_given(struct command *command, const struct command *given);

/* As the owner: what starts the script as process `pid`. A NULL `workdir` is the one asked for. */
struct command command_compose(const struct launch *launch, const struct account *account,
                               const char *workdir, pid_t pid);

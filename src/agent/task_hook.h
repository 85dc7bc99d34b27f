/* The execjob_launch hooks of one task. The task's own process waits for them, before it becomes
 * the owner, so they delay nothing else. They decide its command, and whether it runs. */
#pragma once

#include "agent/launch.h"

bool task_hooks_exist(const struct launch *launch);
/* Leaves in `command` what the hooks made of it. False, with the cause, unless all accept. */
bool task_hooks_run(const struct launch *launch, struct command *command, struct error *err);

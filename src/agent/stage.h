/* A shepherd's part in copying its job's files. It goes on answering its agent while a copier
 * works, and the part's resources are not free until that has ended. */
#pragma once

#include "agent/watch.h"

/* Before the script. False if it is not to start: the part was stopped, or has its outcome. */
bool stage_in(struct shepherd *self);
/* Once the job's processes have gone. Output is always delivered, and `stageout` is obeyed if the
 * run `has_results`. False if the sandbox must be kept. */
bool stage_out(struct shepherd *self, bool has_results);

/* Submitting as another of the user's groups, for -W group_list.
 *
 * The server believes only the kernel about who is calling. So qsub starts again under sg(1), and
 * access lists, limits, accounting and the job's files then all agree on the group. */
#pragma once

#include "base/error.h"
#include "model/context.h"

/* True if the process has the group already. Otherwise it returns only if it fails. */
bool group_enter(const char *name, char *const *argv, const struct buf *script, struct error *err);

/* In the process that group_enter() started: puts back the variables that sg and its shell dropped,
 * and fills `args` and `script`, which may have come from a pipe. Elsewhere it is false. */
bool group_resume(struct strings *args, struct buf *script);

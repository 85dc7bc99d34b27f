/* Brief listings, for the usual tables of squeue and qstat. */
#pragma once

#include "core/call.h"

/* Takes out of a shallow copy what those tables never show. */
void brief_abridge(struct job *view);
/* Lists `entry` as an echo of `shown`, the last job of the reply, if that would be true of it. */
bool brief_echo(struct call *call, const struct job_entry *shown, const struct job_entry *entry);

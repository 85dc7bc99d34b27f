/* The resources of -l. They are gathered as NAME=VALUE, a later value replacing an earlier one, and
 * become a demand only when all are known, since the meaning of one depends on the others. */
#pragma once

#include "command/manual.h"
#include "model/context.h"
#include "notation/pbs_job.h"

/* Checks each of the comma-separated resources by itself, and adds it to `asked`. */
bool resource_list_add(struct strings *asked, const char *text, struct error *err);

/* Whether -l gives the name a meaning of its own, so that no site can. */
bool resource_is_built_in(const char *name);

/* For the manual. */
void resource_list_describe(struct entries *entries);

/* Gives a new job its demand, and the rest of what was asked. */
bool resource_list_submit(const struct strings *asked, struct job *job, struct context *context,
                          struct error *err);
/* Changes what was asked in an existing job, and keeps what does not conflict with it. */
bool resource_list_alter(const struct strings *asked, struct job *job, struct error *err);

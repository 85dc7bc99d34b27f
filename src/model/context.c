#include "model/context.h"

#include "model/resource.h"

static const struct attr limit_attrs[] = {
    {ATTR(struct process_limit, 1, resource, INT)},
    {ATTR(struct process_limit, 2, soft, INT), .min = UNSET},
    {ATTR(struct process_limit, 3, hard, INT), .min = UNSET},
};
static const struct schema limit_schema = SCHEMA("limit", struct process_limit, limit_attrs);

static const struct attr context_attrs[] = {
    {ATTR(struct context, 1, env, STRINGS)},
    {ATTR(struct context, 2, args, STRINGS)},
    {ATTR(struct context, 3, login, BOOL)},
    {ATTR(struct context, 4, shell, TEXT)},
    {ATTR(struct context, 5, sandbox, BOOL)},
    {ATTR(struct context, 6, umask, INT), .initial = 077, .max = 0777},
    {ATTR(struct context, 7, limits, OBJECTS), .schema = &limit_schema},
    {ATTR(struct context, 20, cpu_limit, DURATION), .max = MOST_SECONDS},
    {ATTR(struct context, 21, discard_output, BOOL)},
    {ATTR(struct context, 22, discard_error, BOOL)},
};
const struct schema context_schema = SCHEMA("context", struct context, context_attrs);

static const struct attr files_attrs[] = {
    {ATTR(struct job_files, 1, script, BYTES)},
    {ATTR(struct job_files, 2, context, BYTES)},
};
const struct schema job_files_schema = SCHEMA("files", struct job_files, files_attrs);

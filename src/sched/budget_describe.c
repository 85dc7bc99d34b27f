/* Limits in words. */

#include <stdlib.h>

#include "sched/account_caps.h"
#include "sched/budget.h"

enum { MINUTE = 60 };

static const char *resource_of(const struct cluster *cluster, const struct limit *limit)
{
    if (limit->resource == COUNTED_JOBS || limit->resource == RESOURCE_WALLTIME)
        return NULL;
    return limit->resource == COUNTED_BILLING ? BILLING
                                              : cluster_resource_at(cluster, limit->resource)->name;
}

/* Minutes are rounded up. */
char *limit_format(const struct limit *limit, int64_t amount)
{
    struct buf text = {0};
    if (limit->timing != TIMING_NONE && limit->resource != RESOURCE_WALLTIME) {
        int64_t unit = budget_unit(limit->type);
        amount = MIN_OF((amount + MINUTE - 1) / MINUTE, UNLIMITED / unit) * unit;
    }
    resource_format_amount(limit->type, amount, &text);
    return buf_take(&text);
}

void limit_bind(const struct cluster *cluster, const struct limit *limit, const struct ask *ask,
                struct binding *binding)
{
    const char *resource = resource_of(cluster, limit);
    const struct level *level = &limit->level;
    struct buf owner = {0};
    caps_name_owner(limit->kind, limit->owner, &owner);
    if (limit->who)
        buf_printf(&owner, ", for %s %s", limit->each, limit->who);
    binding->word = text_format("%s.%s%s%s", limit->kind, limit->attribute, resource ? "." : "",
                                text_or(resource, ""));
    binding->owner = buf_take(&owner);
    binding->limit = limit_format(limit, level->capacity);
    binding->used = limit->per_job ? NULL : limit_format(limit, level->used + level->kept);
    if (limit->timing != TIMING_NONE && ask->duration > MOST_SECONDS)
        binding->asked = text_copy("a walltime");
    else
        binding->asked = limit_format(limit, limit_need(limit, ask));
}

char *limit_describe(const struct cluster *cluster, const struct limit *limit,
                     const struct ask *ask, struct buf *text)
{
    struct binding binding = {0};
    limit_bind(cluster, limit, ask, &binding);
    char *word = text_copy(binding.word);
    if (text) {
        buf_printf(text, "It would exceed a limit of %s: %s is %s", binding.owner,
                   text_after(word, limit->kind) + 1, binding.limit);
        /* One text serves all who may see the job, and the use is other people's. */
        if (binding.used && cluster->settings.query_other_jobs)
            buf_printf(text, ", with %s in use", binding.used);
        buf_printf(text, ", and the job needs %s", binding.asked);
    }
    object_free(&binding_schema, &binding);
    return word;
}

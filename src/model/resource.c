#include "model/resource.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/value.h"

enum { ANY_LEVEL = RESOURCE_OF_NODE | RESOURCE_OF_JOB | RESOURCE_BY_DEFAULT };

static const struct resource_def defs[] = {
    {{.name = "mem", .type = ATTR_SIZE, .max = MOST_MEM}, ANY_LEVEL},
    {{.name = "ncpus", .type = ATTR_INT, .max = MOST_CHUNKS}, ANY_LEVEL},
    {{.name = "nodect", .type = ATTR_INT, .max = MOST_CHUNKS}, RESOURCE_OF_JOB},
    {{.name = "walltime", .type = ATTR_DURATION, .max = MOST_SECONDS},
     RESOURCE_OF_JOB | RESOURCE_BY_DEFAULT},
};

static const struct attr resource_attrs[] = {
    {ATTR(struct resource, 1, name, TEXT)},
    {ATTR(struct resource, 2, amount, INT)},
};
const struct schema resource_schema = SCHEMA("resource", struct resource, resource_attrs);

const struct resource_def *resource_def_find(const char *name, unsigned levels, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(defs); i++)
        if (defs[i].levels & levels && text_equal(defs[i].value.name, name))
            return &defs[i];
    struct buf known = {0};
    for (size_t i = 0; i < COUNT_OF(defs); i++) {
        if (defs[i].levels & levels) {
            buf_separate(&known, ", ");
            buf_add_text(&known, defs[i].value.name);
        }
    }
    name = text_or(name, "");
    error_set(err, ERR_UNKNOWN_RESOURCE, name, "there is no resource '%.80s' here: use one of %s",
              name, buf_text(&known));
    buf_free(&known);
    return NULL;
}

void resource_format(const struct resource *resource, struct buf *out)
{
    struct error unknown;
    const struct resource_def *def = resource_def_find(resource->name, ~0U, &unknown);
    if (def)
        scalar_format(&def->value, resource->amount, out);
    else
        buf_printf(out, "%" PRId64, resource->amount);
}

int64_t resources_get(const struct resources *list, const char *name)
{
    VEC_EACH (resource, list)
        if (text_equal(resource->name, name))
            return resource->amount;
    return UNSET;
}

void resources_set(struct resources *list, const char *name, int64_t amount)
{
    size_t at = 0;
    while (at < list->count && strcmp(list->items[at].name, name) < 0)
        at++;
    if (at < list->count && text_equal(list->items[at].name, name)) {
        free(list->items[at].name);
        VEC_REMOVE(list, at);
    }
    if (amount != UNSET)
        *VEC_INSERT(list, at) = (struct resource){text_copy(name), amount};
}

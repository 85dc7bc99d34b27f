/* The values that are stored apart from their job, and the limits on values. */

#include <string.h>

#include "model/resource.h"

static const struct attr span_attrs[] = {
    {ATTR(struct span, 1, first, INT)},
    {ATTR(struct span, 2, last, INT)},
    {ATTR(struct span, 3, step, INT), .initial = 1, .min = 1},
};
const struct schema span_schema = SCHEMA("span", struct span, span_attrs);

static const struct attr stored_attrs[] = {
    {ATTR(struct stored_values, 1, set, TEXT)},
    {ATTR(struct stored_values, 2, defs, OBJECTS), .schema = &span_schema},
    {ATTR(struct stored_values, 3, bytes, SIZE)},
    {ATTR(struct stored_values, 4, given, BOOL)},
    {ATTR(struct stored_values, 5, replaces, TEXT)},
    {ATTR(struct stored_values, 6, shown, STRINGS)},
    {ATTR(struct stored_values, 7, withheld, STRINGS)},
};
const struct schema stored_values_schema = SCHEMA("values", struct stored_values, stored_attrs);

bool resource_def_is_storable(const struct resource_def *def)
{
    return !def->built_in && !(def->flag & RESOURCE_HOST) &&
           (def->type == RESOURCE_STRING || def->type == RESOURCE_STRING_ARRAY);
}

bool stored_values_have(const struct stored_values *values, const struct resource_def *def)
{
    return spans_contain(&values->defs, def->number);
}

bool value_size_check(const char *name, size_t size, struct error *err)
{
    return size <= VALUE_LIMIT ||
           FAIL_ABOUT(err, ERR_TOO_LARGE, name,
                      "the value of %.80s is longer than the limit of %d MB: split it, or put it "
                      "in a file and give the path",
                      name, VALUE_LIMIT >> 20);
}

bool record_value_check(const char *name, const char *text, struct error *err)
{
    return strlen(text) <= RECORD_VALUE_LIMIT || record_value_refuse(name, err);
}

bool record_value_refuse(const char *name, struct error *err)
{
    return FAIL_ABOUT(err, ERR_TOO_LARGE, name,
                      "the scheduler reads %.80s, so its value may have %d bytes: put a longer one "
                      "in a resource with no flag h, default or limit",
                      name, RECORD_VALUE_LIMIT);
}

bool values_total_check(size_t count, size_t bytes, struct error *err)
{
    if (count > MOST_JOB_RESOURCES)
        return FAIL(err, ERR_TOO_LARGE, "a job may have %d custom resources: ask for fewer",
                    MOST_JOB_RESOURCES);
    return bytes <= JOB_VALUES_LIMIT ||
           FAIL(err, ERR_TOO_LARGE,
                "a job's values may have %d MB in all: put some in files and give their paths",
                JOB_VALUES_LIMIT >> 20);
}

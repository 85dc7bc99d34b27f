#include "web/query.h"

#include <string.h>

#include "base/units.h"
#include "model/value.h"

enum { USUAL_LIMIT = 500, HIGHEST_LIMIT = 10000 };

#define PARAMETER(number, name, field, kind) ATTR_AT(struct query, number, name, field, kind)

static const struct attr parameters[] = {
    {PARAMETER(1, "after", after, TEXT)},
    {PARAMETER(2, "limit", limit, INT), .initial = USUAL_LIMIT, .min = 1, .max = HIGHEST_LIMIT},
    {PARAMETER(3, "fields", fields, STRINGS)},
    {PARAMETER(4, "state", states, STRINGS)},
    {PARAMETER(5, "user", user, TEXT)},
    {PARAMETER(6, "queue", queue, TEXT)},
    {PARAMETER(7, "account", account, TEXT)},
    {PARAMETER(8, "array", array, INT)},
    {PARAMETER(9, "finished_since", finished_since, INT), .initial = UNSET},
    {PARAMETER(10, "estimates", estimates, BOOL)},
    {PARAMETER(11, "job", jobs, INTS)},
    {PARAMETER(12, "wait", wait, BOOL)},
};
const struct schema query_schema = SCHEMA("query", struct query, parameters);

/* By tag. */
static const char *const descriptions[] = {
    [1] = "Go on from here: the `next` of the page before, or an event's id.",
    [2] = "The most to give at once.",
    [3] = "Give only these fields of each.",
    [4] = "Only those in one of these states.",
    [5] = "Only this user's.",
    [6] = "Only those in this queue.",
    [7] = "Only those of this account.",
    [8] = "Only the tasks of this array that have ids of their own.",
    [9] = "Also those that finished at or after this time; 0 for all that are in history.",
    [10] = "Work out when and where the waiting jobs should start.",
    [11] = "Only the events of these jobs, and of their tasks.",
    [12] = "If there is none yet, wait a few seconds for one.",
};

const char *query_describe(const struct attr *parameter)
{
    return descriptions[parameter->tag];
}

bool query_allows(const char *allowed, const struct attr *parameter)
{
    struct strings names = {0};
    strings_split(&names, text_or(allowed, ""), " ");
    bool found = strings_contain(&names, parameter->name);
    strings_free(&names);
    return found;
}

static bool take_ids(struct ints *ids, const char *value, struct error *err)
{
    for (const char *c = value; number_scan(&c, VEC_ADD(ids)); c++)
        if (*c != ',')
            return !*c || FAIL(err, ERR_BAD_VALUE, "job takes ids, as in 12,15");
    return FAIL(err, ERR_BAD_VALUE, "job takes ids, as in 12,15");
}

static bool take_value(struct query *query, const struct attr *parameter, const char *value,
                       struct error *err)
{
    void *field = attr_field(parameter, query);
    int64_t number;
    if (parameter->type == ATTR_INTS)
        return take_ids(field, value, err);
    if (parameter->type == ATTR_TEXT)
        text_set(field, value);
    else if (parameter->type == ATTR_STRINGS)
        strings_split(field, value, ",");
    else if (scalar_parse(parameter, value, &number, err))
        attr_set_number(parameter, query, number);
    else
        return false;
    return attr_check(parameter, query, err);
}

bool query_take(struct query *query, const char *allowed, const char *name, const char *value,
                struct error *err)
{
    const struct attr *parameter = schema_find(&query_schema, name);
    if (!parameter || !query_allows(allowed, parameter))
        return FAIL(err, ERR_USAGE, "there is no parameter '%.40s' here; there are: %s", name,
                    text_or(allowed, "none"));
    if (!value && parameter->type != ATTR_BOOL)
        return FAIL(err, ERR_USAGE, "%s needs a value", parameter->name);
    return take_value(query, parameter, text_or(value, "true"), err);
}

bool query_after(const struct query *query, int64_t usual, int64_t *after, struct error *err)
{
    *after = usual;
    return !query->after || (number_parse(query->after, after) && *after >= 0) ||
           FAIL(err, ERR_BAD_VALUE, "after takes an id, and '%.40s' is not one", query->after);
}

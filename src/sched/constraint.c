#include "sched/constraint.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"

struct reader {
    const char *c;
    const struct resource *offered;
    struct strings *names; /* may be NULL */
    int depth;
    bool bad;
};

static bool expression(struct reader *r);

static bool term(struct reader *r)
{
    if (*r->c == '(' && r->depth < DEEPEST_EXPRESSION) {
        r->c++;
        r->depth++;
        bool value = expression(r);
        r->depth--;
        r->bad |= *r->c != ')';
        r->c += *r->c == ')';
        return value;
    }
    size_t size = strcspn(r->c, "&|,()[]*! ");
    struct resource asked = {.text = mem_copy(r->c, size), .type = RESOURCE_STRING_ARRAY};
    bool value = resource_satisfies(r->offered, &asked);
    r->bad |= size == 0;
    r->c += size;
    if (r->names)
        strings_add(r->names, asked.text);
    free(asked.text);
    return value;
}

static bool expression(struct reader *r)
{
    bool value = term(r);
    while (*r->c && strchr("&|,", *r->c)) {
        bool either = *r->c++ == '|';
        bool next = term(r);
        value = either ? value || next : value && next;
    }
    return value;
}

bool constraint_check(const char *text, struct strings *features, struct error *err)
{
    struct reader r = {text, .names = features};
    expression(&r);
    return (!r.bad && !*r.c) ||
           FAIL_ABOUT(err, ERR_UNKNOWN_FEATURE, "constraint",
                      "'%.80s' is not a constraint such as fast&(ib|opa)", text);
}

bool constraint_holds(const char *text, const struct resource *features)
{
    return expression(&(struct reader){text, features});
}

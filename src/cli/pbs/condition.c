#include "cli/pbs/condition.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/tree.h"
#include "base/units.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

static const struct {
    const char *word;
    unsigned orders;
} operators[] = {
    {"=", EQUAL},      {".eq.", EQUAL},        {".ne.", LESS | GREATER},  {".lt.", LESS},
    {".gt.", GREATER}, {".le.", LESS | EQUAL}, {".ge.", GREATER | EQUAL},
};

bool comparison_scan(const char **text, struct comparison *comparison)
{
    comparison->orders = EQUAL;
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        const char *rest = text_after(*text, operators[i].word);
        if (rest) {
            *text = rest;
            comparison->orders = operators[i].orders;
            return true;
        }
    }
    return false;
}

bool comparison_holds(struct comparison comparison, int order)
{
    return comparison.orders & (order < 0 ? LESS : order > 0 ? GREATER : EQUAL);
}

static bool real_parse(const char *text, double *real)
{
    char *end;
    *real = strtod(text, &end);
    return end > text && !*end;
}

int resource_text_compare(const char *name, const char *a, const char *b)
{
    int64_t whole[2];
    double real[2];
    bool is_time = strchr(a, ':') || fnmatch("*cput", name, 0) == 0;
    if ((is_time && duration_parse(a, &whole[0]) && duration_parse(b, &whole[1])) ||
        (size_parse(a, 1, &whole[0]) && size_parse(b, 1, &whole[1])))
        return compare_ints(whole[0], whole[1]);
    if (real_parse(a, &real[0]) && real_parse(b, &real[1]))
        return (real[0] > real[1]) - (real[0] < real[1]);
    bool truth[2];
    if ((text_equal(a, "True") || text_equal(a, "False")) && boolean_parse(a, &truth[0]) &&
        boolean_parse(b, &truth[1]))
        return truth[0] - truth[1];
    return strcmp(a, b);
}

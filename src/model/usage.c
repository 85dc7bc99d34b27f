#include "model/usage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "model/limit.h"

#define DIGITS "0123456789"

enum { MB = 1 << 20, MOST_WEIGHT = 1000000 };

static const struct attr figure_attrs[] = {
    {ATTR(struct figure, 1, name, TEXT)},
    {ATTR(struct figure, 2, amount, INT), .min = INT64_MIN},
};
const struct schema figure_schema = SCHEMA("figure", struct figure, figure_attrs);

static const struct attr row_attrs[] = {
    {ATTR(struct usage_row, 1, name, TEXT)},
    {ATTR(struct usage_row, 2, start, TIME)},
    {ATTR(struct usage_row, 3, account, TEXT)},
    {ATTR(struct usage_row, 4, user, TEXT)},
    {ATTR(struct usage_row, 5, queue, TEXT)},
    {ATTR(struct usage_row, 6, qos, TEXT)},
    {ATTR(struct usage_row, 7, runs, INT)},
    {ATTR(struct usage_row, 8, seconds, OBJECTS), .schema = &figure_schema},
};
const struct schema usage_row_schema = SCHEMA("usage row", struct usage_row, row_attrs);

static const struct attr balance_attrs[] = {
    {ATTR(struct balance, 1, name, TEXT)},
    {ATTR(struct balance, 2, at, TIME)},
    {ATTR(struct balance, 3, milliseconds, OBJECTS), .schema = &figure_schema},
};
const struct schema balance_schema = SCHEMA("balance", struct balance, balance_attrs);

static struct figure *find(const struct figure_list *figures, const char *name)
{
    VEC_EACH (figure, figures)
        if (text_equal(figure->name, name))
            return figure;
    return NULL;
}

int64_t figures_get(const struct figure_list *figures, const char *name)
{
    const struct figure *figure = find(figures, name);
    return figure ? figure->amount : 0;
}

void figures_add(struct figure_list *figures, const char *name, int64_t amount)
{
    struct figure *figure = find(figures, name);
    if (!figure && amount)
        *VEC_ADD(figures) = (struct figure){text_copy(name), amount};
    else if (figure && __builtin_add_overflow(figure->amount, amount, &figure->amount))
        figure->amount = amount > 0 ? INT64_MAX : -INT64_MAX;
}

void usage_name_at(int64_t time, struct buf *name)
{
    buf_printf(name, "%019" PRId64, time);
}

bool decimal_parse(const char *name, const char *text, double *number, struct error *err)
{
    char *end;
    *number = strtod(text, &end);
    return (end > text && !*end && !text[strspn(text, DIGITS ".")] && *number <= MOST_WEIGHT) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, name,
                      "%s cannot be '%.80s': give a number from 0 to %d, such as 0.5", name, text,
                      MOST_WEIGHT);
}

/* Cuts the unit off a size's weight. */
static bool read_unit(const struct resource_def *def, char *weight, int64_t *unit)
{
    *unit = def->type == RESOURCE_FLOAT ? FLOAT_UNIT : 1;
    if (def->type != RESOURCE_SIZE)
        return true;
    char *suffix = weight + strspn(weight, DIGITS ".");
    char *one = text_format("1%s", suffix);
    bool ok = size_parse(one, MB, unit);
    free(one);
    if (ok)
        *suffix = '\0';
    return ok;
}

static bool add_price(char *item, const struct resource_defs *defs, struct prices *prices,
                      struct error *err)
{
    char *weight = strchr(item, '=');
    if (!weight)
        return FAIL(err, ERR_BAD_VALUE, "write the weights as ncpus=1,mem=0.25gb,ngpus=2");
    *weight++ = '\0';
    const struct resource_def *def = resource_def_find(defs, item, RESOURCE_OF_POOL, err);
    int64_t unit;
    double number;
    if (!def || !limit_check_resource(def, err))
        return false;
    if (!read_unit(def, weight, &unit))
        return FAIL(err, ERR_BAD_VALUE, "the weight of %s cannot be '%.80s': give one like 0.25gb",
                    item, weight);
    VEC_EACH (price, prices)
        if (price->resource == def->index)
            return FAIL(err, ERR_BAD_VALUE, "%s has two weights: give one", item);
    if (!decimal_parse(item, weight, &number, err))
        return false;
    *VEC_ADD(prices) = (struct price){def->index, number / (double)unit};
    return true;
}

bool prices_parse(const char *text, const struct resource_defs *defs, struct prices *prices,
                  struct error *err)
{
    struct strings items = {0};
    bool ok = true;
    strings_split(&items, text_or(text, ""), ", ");
    strings_remove(&items, "");
    VEC_EACH (item, &items)
        ok = ok && add_price(*item, defs, prices, err);
    strings_free(&items);
    return ok || FAIL_ABOUT(err, err->code, "billing_weights", "%s", err->text);
}

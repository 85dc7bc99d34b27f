/* A resource's value: reading it, writing it and comparing it. */

#include "model/resource.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "model/value.h"

/* Digits beyond the sixth decimal are dropped. */
static bool parse_float(const char *text, int64_t *amount)
{
    *amount = 0;
    if ((*text != '.' && !number_scan(&text, amount)) || *amount > MOST_MEM / FLOAT_UNIT)
        return false;
    *amount *= FLOAT_UNIT;
    if (*text == '.' && (isdigit((unsigned char)*++text) || *amount))
        for (int64_t unit = FLOAT_UNIT / 10; isdigit((unsigned char)*text); unit /= 10)
            *amount += (*text++ - '0') * unit;
    return *text == '\0';
}

static struct attr scalar_for(const char *name, enum resource_type type)
{
    static const enum attr_type types[] = {
        [RESOURCE_LONG] = ATTR_INT,
        [RESOURCE_SIZE] = ATTR_SIZE,
        [RESOURCE_BOOLEAN] = ATTR_BOOL,
        [RESOURCE_DURATION] = ATTR_DURATION,
    };
    int64_t most = type == RESOURCE_DURATION ? MOST_SECONDS : MOST_MEM;
    return (struct attr){
        .name = name, .type = types[type], .max = type == RESOURCE_BOOLEAN ? 0 : most};
}

void resource_format_amount(enum resource_type type, int64_t amount, struct buf *out)
{
    if (type != RESOURCE_FLOAT) {
        struct attr scalar = scalar_for("", type);
        scalar_format(&scalar, amount, out);
        return;
    }
    buf_printf(out, "%" PRId64 ".%06" PRId64, amount / FLOAT_UNIT, amount % FLOAT_UNIT);
    while (out->data[out->size - 1] == '0')
        buf_resize(out, out->size - 1);
    buf_resize(out, out->size - (out->data[out->size - 1] == '.'));
}

static struct resource with_amount(const struct resource_def *def, int64_t amount)
{
    struct buf text = {0};
    resource_format_amount(def->type, amount, &text);
    return (struct resource){text_copy(def->name), amount, buf_take(&text), def->type};
}

static char *tidy_list(const char *text)
{
    struct buf joined = {0};
    while (*(text += strspn(text, ", "))) {
        size_t size = strcspn(text, ", ");
        buf_separate(&joined, ",");
        buf_add(&joined, text, size);
        text += size;
    }
    return buf_take(&joined);
}

bool resource_parse(const struct resource_def *def, const char *text, struct resource *resource,
                    struct error *err)
{
    int64_t amount;
    if (def->type == RESOURCE_STRING || def->type == RESOURCE_STRING_ARRAY) {
        char *value = def->type == RESOURCE_STRING ? text_copy(text) : tidy_list(text);
        *resource = (struct resource){text_copy(def->name), 0, value, def->type};
        return true;
    }
    struct attr scalar = scalar_for(def->name, def->type);
    if (def->type == RESOURCE_FLOAT && (!*text || !parse_float(text, &amount)))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, def->name,
                          "%s cannot be '%.80s': give a number such as 2.5", def->name, text);
    if (def->type != RESOURCE_FLOAT && !scalar_parse(&scalar, text, &amount, err))
        return false;
    *resource = with_amount(def, amount);
    return true;
}

void resource_format(const struct resource *resource, struct buf *out)
{
    buf_add_text(out, resource->text);
}

static bool list_has(const char *list, const char *item, size_t size)
{
    for (const char *c = list; *c; c += *c == ',') {
        size_t length = strcspn(c, ",");
        if (length == size && strncmp(c, item, size) == 0)
            return true;
        c += length;
    }
    return false;
}

bool resource_satisfies(const struct resource *offered, const struct resource *asked)
{
    if (asked->type == RESOURCE_BOOLEAN)
        return asked->amount == (offered ? offered->amount : 0);
    if (resource_type_is_number(asked->type))
        return asked->amount <= (offered ? offered->amount : 0);
    if (!offered || asked->type == RESOURCE_STRING)
        return offered && text_equal(offered->text, asked->text);
    for (const char *c = asked->text; *c; c += *c == ',') {
        size_t length = strcspn(c, ",");
        if (!list_has(offered->text, c, length))
            return false;
        c += length;
    }
    return true;
}

void resources_set_amount(struct resources *list, const struct resource_def *def, int64_t amount)
{
    resources_put(list, with_amount(def, amount));
}

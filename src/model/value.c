#include "model/value.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/limits.h"
#include "base/units.h"

static int64_t count_words(const struct attr *attr)
{
    int64_t count = 0;
    while (attr->words[count])
        count++;
    return count;
}

static bool parse_word(const struct attr *attr, const char *text, int64_t *number)
{
    for (*number = 0; attr->words[*number]; ++*number)
        if (strcasecmp(attr->words[*number], text) == 0)
            return true;
    return false;
}

/* A word may be shortened while it stays unique. */
static bool parse_choice(const struct attr *attr, const char *text, int64_t *number)
{
    size_t matches = 0;
    if (parse_word(attr, text, number))
        return true;
    for (int64_t i = 0; attr->words[i]; i++) {
        if (strncasecmp(attr->words[i], text, strlen(text)) == 0) {
            *number = i;
            matches++;
        }
    }
    return matches == 1;
}

static bool parse_flags(const struct attr *attr, const char *text, int64_t *number)
{
    struct strings words = {0};
    bool ok = true;
    if (attr->flags & ATTR_LETTERS)
        for (const char *c = text; *c; c++)
            strings_give(&words, mem_copy(c, 1));
    else
        strings_split(&words, text, ",");
    *number = 0;
    VEC_EACH (word, &words) {
        int64_t bit;
        ok = parse_word(attr, *word, &bit) && ok;
        *number |= INT64_C(1) << bit;
    }
    strings_free(&words);
    return ok;
}

static bool parse(const struct attr *attr, const char *text, int64_t *number)
{
    bool truth = false;
    switch (attr->type) {
    case ATTR_BOOL:
        if (!boolean_parse(text, &truth))
            return false;
        *number = truth;
        return true;
    case ATTR_SIZE: return size_parse(text, 1, number);
    case ATTR_DURATION: return duration_parse(text, number);
    case ATTR_ENUM: return parse_choice(attr, text, number);
    case ATTR_FLAGS: return parse_flags(attr, text, number);
    default: return number_parse(text, number);
    }
}

static bool in_range(const struct attr *attr, int64_t number)
{
    if (attr->type == ATTR_ENUM)
        return number >= 0 && number < count_words(attr);
    if (attr->type == ATTR_FLAGS)
        return number >= 0 && number < INT64_C(1) << count_words(attr);
    return number >= attr->min && (attr->max == 0 || number <= attr->max);
}

static void describe_form(const struct attr *attr, struct buf *out)
{
    static const char *const forms[] = {
        [ATTR_BOOL] = "True or False",
        [ATTR_INT] = "a whole number",
        [ATTR_SIZE] = "a whole size such as 512mb or 4gb",
        [ATTR_DURATION] = "a duration such as 01:30:00",
        [ATTR_TIME] = "a time in seconds since 1970",
        [ATTR_ENUM] = "one of",
        [ATTR_FLAGS] = "a list from",
    };
    buf_add_text(out, forms[attr->type]);
    for (size_t i = 0; attr->words && attr->words[i]; i++)
        buf_printf(out, "%s %s", i ? "," : "", attr->words[i]);
    if (attr->max) {
        buf_add_text(out, ", from ");
        scalar_format(attr, attr->min, out);
        buf_add_text(out, " to ");
        scalar_format(attr, attr->max, out);
    } else if (attr->type == ATTR_INT) {
        buf_printf(out, ", %" PRId64 " or more", attr->min);
    }
}

static bool refuse(const struct attr *attr, const char *text, struct error *err)
{
    struct buf form = {0};
    describe_form(attr, &form);
    error_set(err, ERR_BAD_VALUE, attr->name, "%s cannot be '%.80s': give %s", attr->name, text,
              buf_text(&form));
    buf_free(&form);
    return false;
}

bool scalar_parse(const struct attr *attr, const char *text, int64_t *number, struct error *err)
{
    int64_t parsed = 0;
    if (!parse(attr, text, &parsed) || !in_range(attr, parsed))
        return refuse(attr, text, err);
    *number = parsed;
    return true;
}

static void format_flags(const struct attr *attr, int64_t bits, struct buf *out)
{
    size_t start = out->size;
    const char *comma = attr->flags & ATTR_LETTERS ? "" : ",";
    for (size_t i = 0; attr->words[i]; i++)
        if (bits >> i & 1)
            buf_printf(out, "%s%s", out->size > start ? comma : "", attr->words[i]);
}

void scalar_format(const struct attr *attr, int64_t number, struct buf *out)
{
    if (attr->type == ATTR_BOOL)
        buf_add_text(out, number ? "True" : "False");
    else if (attr->type == ATTR_SIZE)
        size_format(number, out);
    else if (attr->type == ATTR_DURATION)
        duration_format(number, out);
    else if (attr->type == ATTR_ENUM && in_range(attr, number))
        buf_add_text(out, attr->words[number]);
    else if (attr->type == ATTR_FLAGS)
        format_flags(attr, number, out);
    else
        buf_printf(out, "%" PRId64, number);
}

void attr_format(const struct attr *attr, const void *object, struct buf *out)
{
    const void *field = attr_field(attr, object);
    if (attr_is_scalar(attr)) {
        scalar_format(attr, attr_number(attr, object), out);
    } else if (attr->type == ATTR_TEXT) {
        buf_add_text(out, *(char *const *)field);
    } else if (attr->type == ATTR_CHARS) {
        buf_add_text(out, field);
    } else if (attr->type == ATTR_STRINGS) {
        strings_join(field, ",", out);
    } else if (attr->type == ATTR_INTS) {
        const struct ints *numbers = field;
        for (size_t i = 0; i < numbers->count; i++)
            buf_printf(out, "%s%" PRId64, i ? "," : "", numbers->items[i]);
    }
}

bool attr_is_shown(const struct attr *attr, const void *object)
{
    bool has_default = attr->initial != 0 && attr->initial != UNSET;
    return has_default || attr->flags & ATTR_ALWAYS_SHOWN || !attr_is_initial(attr, object);
}

static bool check_scalar(const struct attr *attr, int64_t number, struct error *err)
{
    if (number == attr->initial || in_range(attr, number))
        return true;
    struct buf text = {0};
    scalar_format(attr, number, &text);
    refuse(attr, buf_text(&text), err);
    buf_free(&text);
    return false;
}

static bool check_text(const struct attr *attr, const char *text, struct error *err)
{
    int64_t limit = attr->max ? attr->max : DEFAULT_TEXT_LIMIT;
    if (text && (int64_t)strlen(text) > limit)
        return FAIL_ABOUT(err, ERR_TOO_LARGE, attr->name,
                          "%s is %zu bytes long: shorten it to %" PRId64 " at most", attr->name,
                          strlen(text), limit);
    return true;
}

bool attr_check(const struct attr *attr, const void *object, struct error *err)
{
    const void *field = attr_field(attr, object);
    if (attr_is_scalar(attr))
        return check_scalar(attr, attr_number(attr, object), err);
    if (attr->type == ATTR_TEXT)
        return check_text(attr, *(char *const *)field, err);
    if (attr->type == ATTR_OBJECT)
        return object_is_blank(attr->schema, field) || object_check(attr->schema, field, err);
    const struct vec *list = field;
    for (size_t i = 0; attr->schema && i < list->count; i++)
        if (!object_check(attr->schema, (char *)list->items + i * attr->schema->size, err))
            return false;
    return true;
}

/* The commonest case by far: a number at its default, or no text, or an empty list. */
static bool is_unset(const struct attr *attr, const void *object)
{
    return attr->size >= sizeof(int64_t) && attr->type != ATTR_OBJECT && attr->type != ATTR_CHARS &&
           *(const int64_t *)attr_field(attr, object) == attr->initial;
}

bool object_check(const struct schema *schema, const void *object, struct error *err)
{
    ATTR_EACH (attr, schema)
        if (!is_unset(attr, object) && !attr_check(attr, object, err))
            return false;
    return true;
}

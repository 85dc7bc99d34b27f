#include "cli/pbs/record.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/pbs/usage.h"
#include "cli/pbs/values.h"
#include "model/value.h"

enum { LINE_WIDTH = 79, TAB_WIDTH = 8 };

void record_text(json_t *record, const char *name, const char *text)
{
    if (text && *text)
        json_object_set_new(record, name, json_from_text(text));
}

void record_take(json_t *record, const char *name, struct buf *text)
{
    record_text(record, name, text->data);
    buf_free(text);
}

void record_number(json_t *record, const char *name, int64_t number)
{
    json_object_set_new(record, name, json_integer(number));
}

static void record_formatted(json_t *record, const char *name, int64_t number,
                             void (*format)(int64_t, struct buf *))
{
    struct buf text = {0};
    format(number, &text);
    record_take(record, name, &text);
}

void record_date(json_t *record, const char *name, int64_t when)
{
    if (when)
        record_formatted(record, name, when, pbs_date_format);
}

void record_size(json_t *record, const char *name, int64_t bytes)
{
    record_formatted(record, name, bytes, size_format);
}

void record_duration(json_t *record, const char *name, int64_t seconds)
{
    record_formatted(record, name, seconds, duration_format);
}

void record_resource(json_t *record, const char *list, const struct resource *resource)
{
    struct buf text = {0};
    char *name = text_format("%s.%s", list, resource->name);
    bool is_float = resource->type == RESOURCE_FLOAT;
    resource_format(resource, &text);
    if (resource->type == RESOURCE_LONG || (is_float && resource->amount % FLOAT_UNIT == 0))
        record_number(record, name, resource->amount / (is_float ? FLOAT_UNIT : 1));
    else if (is_float)
        json_object_set_new(record, name, json_real((double)resource->amount / FLOAT_UNIT));
    else
        record_text(record, name, text.data);
    buf_free(&text);
    free(name);
}

void record_attr(json_t *record, const struct attr *attr, const void *object)
{
    struct buf text = {0};
    const char *name = attr_label(attr);
    if (!attr_is_shown(attr, object))
        return;
    if (attr->type == ATTR_RESOURCES) {
        VEC_EACH (resource, (struct resources *)attr_field(attr, object))
            record_resource(record, name, resource);
    } else if (attr->type == ATTR_INT) {
        record_number(record, name, attr_number(attr, object));
    } else if (attr->type == ATTR_TIME) {
        record_date(record, name, attr_number(attr, object));
    } else {
        attr_format(attr, object, &text);
        record_take(record, name, &text);
    }
}

bool listing_set_form(void *target, const char *value, struct error *err)
{
    struct listing *listing = target;
    listing->form = strcasecmp(value, "json") == 0 ? FORM_JSON : FORM_DSV;
    return listing->form == FORM_JSON || strcasecmp(value, "dsv") == 0 ||
           FAIL(err, ERR_USAGE, "the format is json or dsv");
}

static void add_escaped(struct buf *out, const char *text, const char *separator)
{
    for (; *text; text++) {
        if (*separator && text_after(text, separator))
            buf_add_char(out, '\\');
        buf_add_char(out, *text);
    }
}

char *record_value_text(json_t *value)
{
    struct buf text = {0};
    const char *name;
    json_t *item;
    if (json_is_integer(value))
        return text_format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return text_format("%.15g", json_real_value(value));
    buf_add_printable(&text, json_string_value(value));
    json_object_foreach (value, name, item) {
        char *inner = record_value_text(item);
        buf_separate(&text, ",");
        buf_add_printable(&text, name);
        buf_add_char(&text, '=');
        add_escaped(&text, inner, ",");
        free(inner);
    }
    return buf_take(&text);
}

/* Breaks after a comma where it can, and never inside a character. */
static void print_wrapped(const char *text, size_t column)
{
    for (const char *c = text; *c; c++) {
        bool starts_item = c > text && c[-1] == ',';
        bool starts_character = (*c & 0xc0) != 0x80;
        size_t needed = starts_item ? strcspn(c, ",") + 1 : starts_character;
        if (column + needed > LINE_WIDTH) {
            fputs("\n\t", stdout);
            column = TAB_WIDTH;
        }
        putchar(*c);
        column += starts_character;
    }
}

static void print_field(const struct listing *listing, const char *name, json_t *value)
{
    char *text = record_value_text(value);
    if (listing->form == FORM_DSV) {
        struct buf escaped = {0};
        const char *delimiter = text_or(listing->delimiter, "|");
        add_escaped(&escaped, text, delimiter);
        printf("%s%s=%s", delimiter, name, buf_text(&escaped));
        buf_free(&escaped);
    } else {
        int column = printf("\n%s%s = ", text_or(listing->indent, "    "), name) - 1;
        if (listing->unwrapped)
            fputs(text, stdout);
        else
            print_wrapped(text, (size_t)column);
    }
    free(text);
}

/* "a.b" becomes b within a. */
static void nest(json_t *object, const char *name, json_t *value)
{
    size_t size = strcspn(name, ".");
    if (name[size] && !json_object_getn(object, name, size))
        json_object_setn_new(object, name, size, json_object());
    if (name[size])
        json_object_set(json_object_getn(object, name, size), name + size + 1, value);
    else
        json_object_set(object, name, value);
}

void listing_add(struct listing *listing, const char *name, json_t *record)
{
    const char *key;
    json_t *value;
    if (listing->form == FORM_JSON) {
        json_t *nested = json_object();
        json_object_foreach (record, key, value)
            nest(nested, key, value);
        listing->gathered = listing->gathered ? listing->gathered : json_object();
        json_object_set_new(listing->gathered, name, nested);
    } else {
        printf("%s%s", listing->title, name);
        json_object_foreach (record, key, value)
            print_field(listing, key, value);
        fputs(listing->form == FORM_DSV ? "\n" : "\n\n", stdout);
    }
    json_decref(record);
}

void listing_end(struct listing *listing, const struct reply *reply)
{
    if (listing->form != FORM_JSON)
        return;
    json_t *whole = json_object();
    record_number(whole, "timestamp", reply->now);
    record_text(whole, "pbs_version", PBS_VERSION);
    record_text(whole, "pbs_server", reply->server);
    if (listing->gathered)
        json_object_set_new(whole, listing->plural, listing->gathered);
    listing->gathered = NULL;
    json_print(whole);
}

void print_cell(const char *text, int width)
{
    struct buf safe = {0};
    int room = abs(width);
    buf_add_printable(&safe, text && *text ? text : "--");
    for (; width > 0 && safe.size < (size_t)room; room--)
        putchar_unlocked(' ');
    for (const char *c = safe.data; *c && room; room--) {
        const char *next = c + MAX_OF(text_utf8_size(c), 1);
        if (room == 1 && *next)
            putchar_unlocked('*');
        else /* clients find a column by counting words */
            for (; c < next; c++)
                putchar_unlocked(*c == ' ' ? '_' : *c);
        c = next;
    }
    for (; room >= 0; room--)
        putchar_unlocked(' ');
    buf_free(&safe);
}

void print_line(const char *lead, const char *text)
{
    struct buf safe = {0};
    buf_add_printable(&safe, text);
    printf("%s%s\n", lead, buf_text(&safe));
    buf_free(&safe);
}

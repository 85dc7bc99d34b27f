/* Printing records, and users' text in tables. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/pbs/record.h"
#include "notation/pbs_job.h"

enum { LINE_WIDTH = 79, TAB_WIDTH = 8 };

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

static void print_quoted(const char *lead, const char *text)
{
    struct buf quoted = {0};
    json_append(json_from_text(text), &quoted);
    printf("%s%s", lead, quoted.data);
    buf_free(&quoted);
}

static void open_json(const struct reply *cluster)
{
    printf("{\n  \"timestamp\": %" PRId64 ",\n  \"pbs_version\": \"" PBS_VERSION "\"",
           cluster->now);
    print_quoted(",\n  \"pbs_server\": ", cluster->server);
}

/* One at a time, since a job's record is many times the size of the job. */
static void print_json(struct listing *listing, const char *name, json_t *record)
{
    const char *key;
    json_t *value;
    bool is_first = !listing->printed;
    if (json_object_get(listing->printed, name))
        return;
    if (is_first) {
        listing->printed = json_object();
        open_json(listing->cluster);
        print_quoted(",\n  ", listing->plural);
    }
    json_object_set_new_nocheck(listing->printed, name, json_true());
    json_t *nested = json_object();
    json_object_foreach (record, key, value)
        nest(nested, key, value);
    print_quoted(is_first ? ": {\n    " : ",\n    ", name);
    fputs(": ", stdout);
    json_print_nested(nested, 2);
}

void listing_add(struct listing *listing, const char *name, json_t *record)
{
    const char *key;
    json_t *value;
    if (listing->form == FORM_JSON) {
        print_json(listing, name, record);
    } else {
        printf("%s%s", listing->title, name);
        json_object_foreach (record, key, value)
            print_field(listing, key, value);
        fputs(listing->form == FORM_DSV ? "\n" : "\n\n", stdout);
    }
    json_decref(record);
}

void listing_end(struct listing *listing, bool is_whole)
{
    if (is_whole && listing->form == FORM_JSON) {
        if (!listing->printed)
            open_json(listing->cluster);
        puts(listing->printed ? "\n  }\n}" : "\n}");
    }
    json_decref(listing->printed);
    listing->printed = NULL;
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

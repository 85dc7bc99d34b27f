#include "cli/slurm/sacct_sheet.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "command/report.h"

enum { WIDEST = 10000 };

#define EACH_FIELD(field, table) \
    for (const struct sheet_field *(field) = (table); (field)->title; (field)++)

bool words_have(const char *words, const char *name, bool by_start)
{
    size_t size = strlen(name);
    for (const char *word = words; size && word && *word; word += *word == ' ') {
        size_t whole = strcspn(word, " ");
        if ((by_start ? size <= whole : size == whole) && strncasecmp(word, name, size) == 0)
            return true;
        word += whole;
    }
    return false;
}

static const struct sheet_field *find_field(const struct sheet_field *fields, const char *name)
{
    struct suggestion near = {.word = name};
    EACH_FIELD(field, fields)
    if (strcasecmp(field->title, name) == 0 || words_have(field->aliases, name, false))
        return field;
    EACH_FIELD(field, fields)
    {
        bool starts_title = *name && strncasecmp(field->title, name, strlen(name)) == 0;
        if (starts_title || words_have(field->aliases, name, true))
            return field;
        suggestion_offer(&near, field->title);
    }
    report("Unknown field '%s'%s%s", name, near.best ? "\nTry " : "", text_or(near.best, ""));
    return NULL;
}

bool sheet_add_columns(struct sheet *sheet, const struct sheet_field *fields, const char *format)
{
    struct strings words = {0};
    bool ok = true;
    strings_split(&words, format, ",");
    VEC_EACH (word, &words) {
        char *percent = strchrnul(*word, '%');
        int64_t width = 0;
        if (*percent)
            number_parse(percent + 1, &width);
        *percent = '\0';
        if (!ok || !**word)
            continue;
        const struct sheet_field *field = find_field(fields, *word + strspn(*word, " "));
        ok = field;
        if (ok)
            *VEC_ADD(sheet) =
                (struct sheet_column){field, (int)MAX_OF(MIN_OF(width, WIDEST), -WIDEST)};
    }
    strings_free(&words);
    return ok;
}

void sheet_resize(struct sheet *sheet, const char *title, int width)
{
    VEC_EACH (column, sheet)
        if (!column->width && text_equal(column->field->title, title))
            column->width = width;
}

static int width_of(const struct sheet_column *column)
{
    return column->width ? column->width : column->field->width;
}

static bool is_parsable(const struct sheet *sheet)
{
    return sheet->style.parsable || sheet->style.parsable_to_end;
}

/* What does not fit ends in `mark`, or with none is just cut. */
static void print_padded(const char *text, int width, const char *mark)
{
    int room = abs(width);
    int count = 0;
    size_t size = 0;
    size_t last = 0;
    for (; text[size] && count < room; count++) {
        last = size;
        size += MAX_OF(text_utf8_size(text + size), 1);
    }
    bool marked = text[size] && mark;
    printf("%*s%.*s%s%*s ", width > 0 ? room - count : 0, "", (int)(marked ? last : size), text,
           marked ? mark : "", width < 0 ? room - count : 0, "");
}

static void print_cell(const struct sheet *sheet, const struct sheet_column *column,
                       const char *text, const char *mark)
{
    if (!is_parsable(sheet)) {
        print_padded(text, width_of(column), mark);
        return;
    }
    for (; *text; text++)
        fputs(*text == '|' ? "\\x7c" : (char[]){*text, '\0'}, stdout);
    if (!sheet->style.parsable || column < sheet->items + sheet->count - 1)
        putchar('|');
}

void sheet_print_titles(const struct sheet *sheet)
{
    if (sheet->style.no_header)
        return;
    VEC_EACH (column, sheet)
        print_cell(sheet, column, column->field->title, NULL);
    putchar('\n');
    if (is_parsable(sheet))
        return;
    VEC_EACH (column, sheet) {
        for (int i = abs(width_of(column)); i > 0; i--)
            putchar('-');
        putchar(' ');
    }
    putchar('\n');
}

bool sheet_wants(const struct sheet *sheet, const char *title)
{
    VEC_EACH (column, sheet)
        if (text_equal(column->field->title, title))
            return true;
    return false;
}

void sheet_cell(struct sheet *sheet, const char *title, const char *format, ...)
{
    VEC_EACH (column, sheet) {
        if (!text_equal(column->field->title, title))
            continue;
        struct buf raw = {0};
        struct buf safe = {0};
        va_list args;
        va_start(args, format);
        buf_vprintf(&raw, format, args);
        va_end(args);
        buf_add_printable(&safe, raw.data);
        text_give(&column->cell, buf_take(&safe));
        buf_free(&raw);
    }
}

void sheet_print_row(struct sheet *sheet)
{
    VEC_EACH (column, sheet) {
        print_cell(sheet, column, text_or(column->cell, ""), "+");
        text_set(&column->cell, NULL);
    }
    putchar('\n');
}

void sheet_free(struct sheet *sheet)
{
    VEC_EACH (column, sheet)
        free(column->cell);
    VEC_FREE(sheet);
}

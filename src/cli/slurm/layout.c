#include "cli/slurm/layout.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/program.h"
#include "cli/slurm/times.h"

enum { NAMED_WIDTH = 20, WIDEST = 10000, FLUSH_SIZE = 65536 };

/* Returns what follows the width. */
static const char *scan_width(const char *text, struct column *column)
{
    int64_t width = 0;
    for (; *text && strchr(".#-", *text); text++) {
        column->right = column->right || *text == '.';
        column->grows = column->grows || *text == '#';
    }
    number_scan(&text, &width);
    column->width = (size_t)MIN_OF(width, WIDEST);
    return text;
}

static void add_every_letter(struct layout *layout, const struct field_table *table)
{
    for (const char *c = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"; *c; c++) {
        const struct field *field = field_by_letter(table, *c);
        if (field && layout->count)
            text_set(&layout->items[layout->count - 1].suffix, "|");
        if (field)
            VEC_ADD(layout)->field = field;
    }
}

static void add_by_letter(struct layout *layout, const struct field_table *table, const char *text)
{
    struct column *column = VEC_ADD(layout);
    const char *letter = scan_width(text, column);
    column->field = field_by_letter(table, *letter);
    column->suffix = column->field ? text_copy(letter + 1) : text_format("%%%s", text);
    if (!column->field)
        complain("Invalid job format specification: %.1s", letter);
}

void layout_parse_letters(struct layout *layout, const struct field_table *table, const char *text)
{
    struct strings pieces = {0};
    if (strcasecmp(text, "%all") == 0) {
        add_every_letter(layout, table);
        return;
    }
    strings_split(&pieces, text, "%");
    VEC_EACH (piece, &pieces) {
        if (piece == pieces.items)
            VEC_ADD(layout)->suffix = text_copy(*piece);
        else if (**piece)
            add_by_letter(layout, table, *piece);
    }
    strings_free(&pieces);
}

void layout_parse_names(struct layout *layout, const struct field_table *table, const char *text)
{
    struct strings pieces = {0};
    if (strcasecmp(text, "all") == 0) {
        add_every_letter(layout, table);
        return;
    }
    strings_split(&pieces, text, ",");
    strings_remove(&pieces, "");
    VEC_EACH (piece, &pieces) {
        struct column *column = VEC_ADD(layout);
        char *colon = strchr(*piece, ':');
        column->width = NAMED_WIDTH;
        if (colon) {
            *colon = '\0';
            column->suffix = text_copy(scan_width(colon + 1, column));
        }
        column->field = field_by_name(table, *piece);
        if (!column->field) {
            complain("Invalid job format specification: %s", *piece);
            field_suggest(table, *piece);
        }
    }
    strings_free(&pieces);
}

void layout_free(struct layout *layout)
{
    VEC_EACH (column, layout)
        free(column->suffix);
    VEC_FREE(layout);
}

bool layout_has(const struct layout *layout, const char *name)
{
    VEC_EACH (column, layout)
        if (column->field && text_equal(column->field->name, name))
            return true;
    return false;
}

bool layout_grows(const struct layout *layout)
{
    VEC_EACH (column, layout)
        if (column->grows)
            return true;
    return false;
}

void layout_fit(struct layout *layout, const struct rows *rows)
{
    struct buf value = {0};
    VEC_EACH (column, layout) {
        for (size_t i = 0; column->grows && column->field && i < rows->count; i++) {
            buf_clear(&value);
            field_value(column->field, &rows->items[i], &value);
            column->width = MAX_OF(column->width, value.size);
        }
    }
    buf_free(&value);
}

static void insert_spaces(struct buf *out, size_t at, size_t count)
{
    size_t moved = out->size - at;
    char *place = buf_reserve(out, count) - moved;
    memmove(place + count, place, moved);
    memset(place, ' ', count);
    buf_resize(out, out->size + count);
}

/* Cuts or pads what follows `start`. Widths count characters, so that none is cut in half. */
static void fit_cell(const struct column *column, bool marks_cuts, size_t start, struct buf *out)
{
    size_t characters = 0;
    size_t last = start;
    for (size_t i = start; i < out->size; i++) {
        if ((out->data[i] & 0xc0) == 0x80)
            continue;
        if (characters++ == column->width) {
            buf_resize(out, marks_cuts ? last : i);
            buf_add_text(out, marks_cuts ? "+" : "");
            return;
        }
        last = i;
    }
    insert_spaces(out, column->right ? start : out->size, column->width - characters);
}

/* The usual cell, in one step: plain ASCII that needs no cut. */
static bool add_plain(const struct column *column, const char *text, struct buf *out)
{
    size_t size = 0;
    while (text[size] >= ' ' && text[size] <= '~')
        size++;
    size_t width = column->field && column->width ? column->width : size;
    if (text[size] || size > width)
        return false;
    char *cell = memset(buf_reserve(out, width), ' ', width);
    memcpy(cell + (column->right ? width - size : 0), text, size);
    buf_resize(out, out->size + width);
    return true;
}

static void add_cell(const struct column *column, const char *text, bool marks_cuts,
                     struct buf *out)
{
    size_t start = out->size;
    if (!add_plain(column, text, out)) {
        buf_add_printable(out, text);
        if (column->field && column->width)
            fit_cell(column, marks_cuts, start, out);
    }
    buf_add_text(out, column->suffix);
}

void layout_print_titles(const struct layout *layout)
{
    struct buf line = {0};
    VEC_EACH (column, layout) {
        const struct field *field = column->field;
        add_cell(column, field ? text_or(field->title, field->name) : "", false, &line);
    }
    puts(buf_text(&line));
    buf_free(&line);
}

/* Where bars part the columns, one in a user's text would forge a column. A constraint keeps its
 * own, as programs expect. */
static void hide_bars(const struct field *field, struct buf *value)
{
    if (!strchr(buf_text(value), '|') || text_equal(field->name, "Constraints") ||
        text_equal(field->name, "feature"))
        return;
    char *text = buf_take(value);
    for (const char *c = text; *c; c++)
        buf_add_text(value, *c == '|' ? "\\x7c" : (char[]){*c, '\0'});
    free(text);
}

/* A span is never cut, since it would read as another. */
static void layout_format_row(const struct layout *layout, const struct row *row,
                              struct buf *scratch, struct buf *out)
{
    bool is_barred = false;
    VEC_EACH (column, layout) {
        buf_clear(scratch);
        is_barred = is_barred || (column->suffix && *column->suffix == '|');
        if (column->field)
            field_value(column->field, row, scratch);
        if (column->field && is_barred)
            hide_bars(column->field, scratch);
        struct column fitted = *column;
        if (column->field && column->field->style == span_format_short)
            fitted.width = column->width ? MAX_OF(column->width, scratch->size) : 0;
        add_cell(&fitted, buf_text(scratch), layout->marks_cuts, out);
    }
    buf_add_char(out, '\n');
}

void layout_print_rows(const struct layout *layout, const struct rows *rows)
{
    struct buf value = {0};
    struct buf lines = {0};
    VEC_EACH (row, rows) {
        layout_format_row(layout, row, &value, &lines);
        if (lines.size >= FLUSH_SIZE || row == &rows->items[rows->count - 1]) {
            fputs(lines.data, stdout);
            buf_clear(&lines);
        }
    }
    buf_free(&value);
    buf_free(&lines);
}

void printout_add(struct printout *printout, const struct rows *rows)
{
    VEC_EACH (row, rows) {
        ranking_add(&printout->ranking, row);
        layout_format_row(printout->layout, row, &printout->scratch, &printout->lines);
        *VEC_ADD(&printout->ends) = (int64_t)printout->lines.size;
    }
}

/* Lines that are in order already go out together. */
void printout_print(struct printout *printout)
{
    size_t *order = ranking_order(&printout->ranking);
    const struct ints *ends = &printout->ends;
    for (size_t i = 0; i < ends->count; i++) {
        int64_t start = order[i] ? ends->items[order[i] - 1] : 0;
        while (i + 1 < ends->count && order[i + 1] == order[i] + 1)
            i++;
        fwrite(printout->lines.data + start, 1, (size_t)(ends->items[order[i]] - start), stdout);
    }
    free(order);
}

void printout_free(struct printout *printout)
{
    ranking_free(&printout->ranking);
    buf_free(&printout->lines);
    VEC_FREE(&printout->ends);
    buf_free(&printout->scratch);
}

void record_format(const struct field_table *table, const struct row *row,
                   struct record_style style, struct buf *out)
{
    struct buf value = {0};
    FIELD_EACH (field, table) {
        buf_clear(&value);
        field_value(field, row, &value);
        if ((field->flags & FIELD_OPTIONAL && !value.size) ||
            (field->flags & FIELD_DETAIL && !style.details))
            continue;
        if (field != table->fields)
            buf_add_text(out, field->flags & FIELD_NEW_LINE && !style.one_line ? "\n   " : " ");
        buf_printf(out, "%s=", field->name);
        buf_add_printable(out, buf_text(&value));
        buf_add_text(out, field->flags & FIELD_SPACED ? " " : "");
    }
    buf_free(&value);
}

#include "cli/slurm/field.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/tree.h"
#include "base/units.h"
#include "cli/shared/report.h"
#include "cli/slurm/names.h"
#include "cli/slurm/program.h"

void field_value(const struct field *field, const struct row *row, struct buf *out)
{
    size_t start = out->size;
    if (field->flags & (row->step ? FIELD_JOB_ONLY : FIELD_STEP_ONLY))
        return;
    if (field->text) {
        field->text(row, out);
    } else if (field->job_text) {
        buf_add_text(out, *(char *const *)((const char *)row->job + field->job_text));
    } else if (field->number) {
        int64_t number = field->number(row);
        if (number != UNSET)
            (field->style ? field->style : style_decimal)(number, out);
    }
    if (out->size == start)
        buf_add_text(out, field->absent);
}

const struct field *field_by_letter(const struct field_table *table, char letter)
{
    FIELD_EACH (field, table)
        if (letter && field->letter == letter)
            return field;
    return NULL;
}

const struct field *field_by_name(const struct field_table *table, const char *name)
{
    FIELD_EACH (field, table)
        if (field->name && strcasecmp(field->name, name) == 0)
            return field;
    FIELD_EACH (field, table)
        if (field->name && word_starts(name, field->name))
            return field;
    return NULL;
}

void field_suggest(const struct field_table *table, const char *name)
{
    struct suggestion near = {.word = name};
    FIELD_EACH (field, table)
        if (field->name)
            suggestion_offer(&near, field->name);
    if (near.best)
        report("Did you mean %s", near.best);
}

/* One sort key, worked out once for every row. */
struct key {
    bool descending;
    int64_t *numbers; /* the values, or for a text field, offsets into `texts` */
    struct buf texts;
};

struct keys {
    VEC_FIELDS(struct key);
};

/* Slurm reads only the first letter, though its manual has "cluster". */
static const struct field *sort_field(const struct field_table *table, const char *word)
{
    FIELD_EACH (field, table)
        if (field->name && strcasecmp(field->name, word) == 0)
            return field;
    return field_by_letter(table, *word);
}

static void fill_key(struct key *key, const struct field *field, const struct rows *rows)
{
    key->numbers = mem_alloc(rows->count + 1, sizeof *key->numbers);
    for (size_t i = 0; i < rows->count; i++) {
        if (field->number) {
            key->numbers[i] = field->number(&rows->items[i]);
        } else {
            key->numbers[i] = (int64_t)key->texts.size;
            field_value(field, &rows->items[i], &key->texts);
            buf_add_char(&key->texts, '\0');
        }
    }
}

static int compare_by_key(const struct key *key, size_t a, size_t b)
{
    if (!key->texts.size)
        return compare_ints(key->numbers[a], key->numbers[b]);
    const char *first = key->texts.data + key->numbers[a];
    const char *second = key->texts.data + key->numbers[b];
    return strcmp(first, second) == 0 ? 0 : host_compare(first, second);
}

static int compare_positions(const void *first, const void *second, void *keys)
{
    size_t a = *(const size_t *)first;
    size_t b = *(const size_t *)second;
    VEC_EACH (key, (const struct keys *)keys) {
        int order = compare_by_key(key, a, b);
        if (order)
            return key->descending ? -order : order;
    }
    return a < b ? -1 : a > b;
}

static void sort_by_keys(struct rows *rows, struct keys *keys)
{
    size_t *order = mem_alloc(rows->count + 1, sizeof *order);
    struct row *sorted = mem_alloc(rows->count + 1, sizeof *sorted);
    for (size_t i = 0; i < rows->count; i++)
        order[i] = i;
    qsort_r(order, rows->count, sizeof *order, compare_positions, keys);
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = rows->items[order[i]];
    free(rows->items);
    free(order);
    rows->items = sorted;
    rows->capacity = rows->count + 1;
}

bool rows_sort(struct rows *rows, const struct field_table *table, const char *keys)
{
    struct strings words = {0};
    struct keys parsed = {0};
    bool ok = true;
    strings_split(&words, keys, ",");
    strings_remove(&words, "");
    VEC_EACH (word, &words) {
        const struct field *field = sort_field(table, *word + strspn(*word, "+-"));
        if (field) {
            struct key *key = VEC_ADD(&parsed);
            key->descending = **word == '-';
            fill_key(key, field, rows);
        } else {
            complain("Invalid sort specification: %s\nsort by the letters of --format", *word);
            ok = false;
        }
    }
    sort_by_keys(rows, &parsed);
    VEC_EACH (key, &parsed) {
        free(key->numbers);
        buf_free(&key->texts);
    }
    VEC_FREE(&parsed);
    strings_free(&words);
    return ok;
}

void style_decimal(int64_t number, struct buf *out)
{
    buf_printf(out, "%" PRId64, number);
}

/* A larger unit is used while the size is a multiple of half of it. */
static const char *memory_units = "MGTP";

bool option_keep_megabytes(void *state, const char *value, struct error *err)
{
    memory_units = "M";
    return true;
}

void style_memory(int64_t bytes, struct buf *out)
{
    const char *unit = memory_units;
    int64_t size = MIB;
    for (; unit[1] && bytes >= KIB * size && bytes % (KIB * size / 2) == 0; size *= KIB)
        unit++;
    if (bytes == 0)
        buf_add_char(out, '0');
    else if (size == MIB || bytes % size == 0)
        buf_printf(out, "%" PRId64 "%c", bytes / size + (bytes % size != 0), *unit);
    else
        buf_printf(out, "%.2f%c", (double)bytes / (double)size, *unit);
}

void style_megabytes(int64_t bytes, struct buf *out)
{
    style_decimal(bytes / MIB, out);
}

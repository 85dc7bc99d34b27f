#include "cli/slurm/field.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/tree.h"
#include "base/units.h"
#include "cli/slurm/names.h"
#include "cli/slurm/program.h"
#include "command/report.h"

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
struct sort_key {
    const struct field *field;
    bool descending;
    struct ints values; /* for a text field, offsets into `texts` */
    struct buf texts;
};

/* Slurm reads only the first letter, though its manual has "cluster". */
static const struct field *sort_field(const struct field_table *table, const char *word)
{
    FIELD_EACH (field, table)
        if (field->name && strcasecmp(field->name, word) == 0)
            return field;
    return field_by_letter(table, *word);
}

bool ranking_start(struct ranking *ranking, const struct field_table *table, const char *keys)
{
    struct strings words = {0};
    bool ok = true;
    *ranking = (struct ranking){0};
    strings_split(&words, keys, ",");
    strings_remove(&words, "");
    VEC_EACH (word, &words) {
        const struct field *field = sort_field(table, *word + strspn(*word, "+-"));
        if (field) {
            *VEC_ADD(&ranking->keys) = (struct sort_key){field, **word == '-'};
        } else {
            complain("Invalid sort specification: %s\nsort by the letters of --format", *word);
            ok = false;
        }
    }
    strings_free(&words);
    return ok;
}

/* A text that repeats the last is not kept twice. */
static int64_t keep_text(struct sort_key *key, const struct row *row)
{
    size_t start = key->texts.size;
    int64_t last = key->values.count ? key->values.items[key->values.count - 1] : 0;
    field_value(key->field, row, &key->texts);
    buf_add_char(&key->texts, '\0');
    if (start == 0 || strcmp(key->texts.data + last, key->texts.data + start) != 0)
        return (int64_t)start;
    buf_resize(&key->texts, start);
    return last;
}

void ranking_add(struct ranking *ranking, const struct row *row)
{
    VEC_EACH (key, &ranking->keys) {
        int64_t value = key->field->number ? key->field->number(row) : keep_text(key, row);
        *VEC_ADD(&key->values) = value;
    }
    ranking->count++;
}

static int compare_by_key(const struct sort_key *key, size_t a, size_t b)
{
    const int64_t *values = key->values.items;
    if (key->field->number || values[a] == values[b])
        return compare_ints(values[a], values[b]);
    const char *first = key->texts.data + values[a];
    const char *second = key->texts.data + values[b];
    return strcmp(first, second) == 0 ? 0 : host_compare(first, second);
}

static int compare_positions(const void *first, const void *second, void *ranking)
{
    size_t a = *(const size_t *)first;
    size_t b = *(const size_t *)second;
    VEC_EACH (key, &((const struct ranking *)ranking)->keys) {
        int order = compare_by_key(key, a, b);
        if (order)
            return key->descending ? -order : order;
    }
    return a < b ? -1 : a > b;
}

size_t *ranking_order(struct ranking *ranking)
{
    size_t *order = mem_alloc(ranking->count, sizeof *order);
    bool is_sorted = true;
    for (size_t i = 1; i < ranking->count; i++) {
        order[i] = i;
        is_sorted = is_sorted && compare_positions(&order[i - 1], &order[i], ranking) < 0;
    }
    if (!is_sorted)
        qsort_r(order, ranking->count, sizeof *order, compare_positions, ranking);
    return order;
}

void ranking_free(struct ranking *ranking)
{
    VEC_EACH (key, &ranking->keys) {
        VEC_FREE(&key->values);
        buf_free(&key->texts);
    }
    VEC_FREE(&ranking->keys);
}

bool rows_sort(struct rows *rows, const struct field_table *table, const char *keys)
{
    struct ranking ranking;
    struct rows sorted = {0};
    bool ok = ranking_start(&ranking, table, keys);
    VEC_EACH (row, rows)
        ranking_add(&ranking, row);
    size_t *order = ranking_order(&ranking);
    VEC_RESERVE(&sorted, rows->count);
    for (size_t i = 0; i < rows->count; i++)
        *VEC_ADD(&sorted) = rows->items[order[i]];
    VEC_FREE(rows);
    *rows = sorted;
    free(order);
    ranking_free(&ranking);
    return ok;
}

void style_decimal(int64_t number, struct buf *out)
{
    buf_add_number(out, number);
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

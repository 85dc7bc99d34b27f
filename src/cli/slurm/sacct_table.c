#include "cli/slurm/sacct_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/names.h"
#include "cli/slurm/program.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/use_values.h"

enum { WIDEST = 10000, NAMES_IN_A_LINE = 4 };

bool sacct_add_jobs(void *names, const char *value, struct error *err)
{
    return job_names_parse(value, names, err) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, AS_FATAL, "Bad job/step specified: %s", err->text);
}

bool sacct_choose_unit(void *state, const char *value, struct error *err)
{
    if (value && !(*value && strchr("KMGTPkmgtp", *value)))
        return FAIL(err, ERR_BAD_VALUE, "Invalid unit type '%.1s'. Possible options are 'KMGTP'",
                    value);
    use_set_unit((char)(value ? toupper((unsigned char)*value) : UNIT_STORED));
    return true;
}

static int print_field_names(void)
{
    for (size_t i = 1; i <= sacct_fields.count; i++)
        printf("%-19s%c", sacct_fields.fields[i - 1].name,
               i % NAMES_IN_A_LINE && i < sacct_fields.count ? ' ' : '\n');
    return 0;
}

static bool is_parsable(const struct sacct_table *table)
{
    return table->parsable || table->parsable_to_end;
}

static void add_column(const struct sacct_table *table, const struct field *field, int64_t width,
                       struct layout *layout)
{
    *VEC_ADD(layout) = (struct column){
        .field = field,
        .width = is_parsable(table) ? 0 : (size_t)MIN_OF(imaxabs(width), WIDEST),
        .right = width > 0,
        .suffix = text_copy(is_parsable(table) ? text_or(table->delimiter, "|") : " "),
    };
}

/* NAME[%[-]WIDTH], or ALL. */
static bool add_columns(const struct sacct_table *table, char *word, struct layout *layout)
{
    char *percent = strchr(word, '%');
    int64_t width = 0;
    if (percent) {
        *percent = '\0';
        number_parse(percent + 1, &width);
    }
    word += strspn(word, " \t\n");
    bool all = strcasecmp(word, "all") == 0;
    const struct field *named = field_by_name(&sacct_fields, word);
    FIELD_EACH (field, &sacct_fields)
        if (all || field == named)
            add_column(table, field, width ? width : field->width, layout);
    if (!named) {
        complain("Invalid field requested: \"%s\"", word);
        field_suggest(&sacct_fields, word);
    }
    return named;
}

int sacct_table_lay_out(struct sacct_table *table, const char *usual, struct layout *layout)
{
    struct error never;
    if (table->list_fields)
        return print_field_names();
    if (!table->fields.count)
        option_add_list(&table->fields, usual, &never);
    VEC_EACH (word, &table->fields)
        if (!add_columns(table, *word, layout))
            return 1;
    if (table->parsable && layout->count)
        text_set(&layout->items[layout->count - 1].suffix, NULL);
    layout->marks_cuts = true;
    return GO_ON;
}

static void print_rule(const struct layout *layout)
{
    VEC_EACH (column, layout) {
        for (size_t i = 0; i < column->width; i++)
            putchar('-');
        putchar(' ');
    }
    putchar('\n');
}

void sacct_table_print_titles(const struct sacct_table *table, const struct layout *layout)
{
    if (!table->no_header)
        layout_print_titles(layout);
    if (!table->no_header && !is_parsable(table))
        print_rule(layout);
}

void sacct_table_free(struct sacct_table *table)
{
    strings_free(&table->fields);
    free(table->delimiter);
}

#include "cli/berth/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GAP = 2 };

struct table table_new(const char *headings)
{
    struct table table = {0};
    strings_split(&table.cells, headings, " ");
    table.columns = table.cells.count;
    return table;
}

void table_cell(struct table *table, const char *format, ...)
{
    struct buf raw = {0};
    struct buf safe = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&raw, format, args);
    va_end(args);
    buf_add_printable(&safe, buf_text(&raw));
    strings_give(&table->cells, buf_take(&safe));
    buf_free(&raw);
}

void table_print(struct table *table)
{
    size_t *widths = mem_alloc(table->columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t *width = &widths[i % table->columns];
        *width = MAX_OF(*width, strlen(table->cells.items[i]));
    }
    struct buf line = {0};
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % table->columns;
        buf_printf(&line, "%-*s", (int)(widths[column] + GAP), table->cells.items[i]);
        if (column + 1 < table->columns)
            continue;
        while (line.size && line.data[line.size - 1] == ' ')
            buf_resize(&line, line.size - 1);
        puts(buf_text(&line));
        buf_clear(&line);
    }
    buf_free(&line);
    free(widths);
    strings_free(&table->cells);
}

/* Columns as wide as their contents, for the `berth` subcommands. */
#pragma once

#include "base/text.h"

struct table {
    size_t columns;
    struct strings cells;
};

/* The headings are separated by spaces. */
struct table table_new(const char *headings);
/* Cells fill the rows from left to right. Users' text is made printable. */
PRINTF_LIKE(2) void table_cell(struct table *table, const char *format, ...);
/* And frees it. */
void table_print(struct table *table);

/* The tables of sacctmgr, sshare and sreport: titles over a rule, or fields between bars. A command
 * offers every cell of a row by its field's title, and the sheet prints those that were asked for.
 */
#pragma once

#include "command/options.h"

struct sheet_field {
    const char *title;
    int width;           /* negative is flush left */
    const char *aliases; /* other names for it, between spaces; may be NULL */
};

struct sheet_column {
    const struct sheet_field *field;
    int width;
    char *cell;
};

struct sheet_style {
    bool no_header;
    bool parsable;
    bool parsable_to_end; /* with a bar after the last field too */
};

struct sheet {
    VEC_FIELDS(struct sheet_column);
    struct sheet_style style;
};

/* Whether `name` is one of the words between spaces, in any case. With `by_start`, the start of
 * one will do. */
bool words_have(const char *words, const char *name, bool by_start);

/* Adds a column for each NAME[%[-]WIDTH] between commas. `fields` ends in {0}. A name may be cut
 * short, and then means the first that starts so. Prints the error. */
bool sheet_add_columns(struct sheet *sheet, const struct sheet_field *fields, const char *format);
/* Sets the width of that field's columns, unless the format gave one. */
void sheet_resize(struct sheet *sheet, const char *title, int width);
void sheet_print_titles(const struct sheet *sheet);

bool sheet_wants(const struct sheet *sheet, const char *title);
PRINTF_LIKE(3) void sheet_cell(struct sheet *sheet, const char *title, const char *format, ...);
/* Prints the cells, and clears them. */
void sheet_print_row(struct sheet *sheet);
void sheet_free(struct sheet *sheet);

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name
// clang-format off
#define SHEET_ROWS(type, member) \
    {'n', "noheader", OPTION_SETS_FLAG(type, member.no_header), .help = "print no titles"}, \
    {'p', "parsable", OPTION_SETS_FLAG(type, member.parsable_to_end), \
     .help = "end each field with |"}, \
    {'P', "parsable2", OPTION_SETS_FLAG(type, member.parsable), .help = "put | between the fields"}
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

/* Prints rows: in columns for squeue, sinfo and sacct, and as NAME=VALUE records for scontrol. */
#pragma once

#include "cli/slurm/field.h"

struct column {
    const struct field *field; /* NULL: only the suffix is printed */
    size_t width;              /* 0: as wide as the value */
    bool right;
    bool grows; /* widens to hold its longest value */
    char *suffix;
};

struct layout {
    VEC_FIELDS(struct column);
    bool marks_cuts; /* a value that is cut short ends in + */
};

/* As in Slurm, these two complain of an unknown field and go on without it. */
/* -o: text, with %[.][WIDTH]LETTER in it, or %all. A # before the width lets the column grow. */
void layout_parse_letters(struct layout *layout, const struct field_table *table, const char *text);
/* -O: NAME[:[.][WIDTH][SUFFIX]], between commas; or all. */
void layout_parse_names(struct layout *layout, const struct field_table *table, const char *text);
void layout_free(struct layout *layout);

/* Whether a column shows the field of that name. */
bool layout_has(const struct layout *layout, const char *name);
bool layout_grows(const struct layout *layout);
/* Sets the widths of the columns that grow. */
void layout_fit(struct layout *layout, const struct rows *rows);
void layout_print_titles(const struct layout *layout);
void layout_print_rows(const struct layout *layout, const struct rows *rows);

/* A listing's lines, each made as its row goes by and all sorted at the end. A line takes a
 * twentieth of the memory of its job, so a command can list a million.
 * It starts with a layout and a started ranking, and otherwise all zeros. */
struct printout {
    const struct layout *layout;
    struct ranking ranking;
    struct buf lines;
    struct ints ends;
    struct buf scratch;
};

void printout_add(struct printout *printout, const struct rows *rows);
void printout_print(struct printout *printout);
void printout_free(struct printout *printout);

struct record_style {
    bool one_line;
    bool details;
};

/* Adds every field of the table, with no newline at the end. */
void record_format(const struct field_table *table, const struct row *row,
                   struct record_style style, struct buf *out);

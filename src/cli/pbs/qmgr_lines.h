/* The lines of qmgr's list and print, for whichever attributes the statement asks for. */
#pragma once

#include "cli/pbs/qmgr_parse.h"
#include "cli/pbs/record.h"

bool statement_wants(const struct statement *statement, const char *attribute);

/* Drops the reference. */
void lines_list(const struct statement *statement, const char *title, const char *name,
                json_t *record);

struct printer {
    const struct statement *statement;
    char *object; /* "queue workq" */
};

void lines_print_set(const struct printer *printer, const char *name, const char *op,
                     const char *value);
/* A list has a line for each item. */
void lines_print_attr(const struct printer *printer, const struct attr *attr, const void *object);
/* On one line, even if it is a list. */
void lines_print_whole(const struct printer *printer, const struct attr *attr, const void *object);

/* One line of the accounting log: DATE TIME;TYPE;ID;NAME=VALUE NAME=VALUE ...
 *
 * Readers split it at semicolons and spaces, so no value holds either: those, quotes, backslashes
 * and control characters are written as \xNN. */
#pragma once

#include "model/job.h"

/* The size of the MM/DD/YYYY that a line starts with. */
enum { LINE_DATE_SIZE = 10 };

void line_begin(struct buf *lines, int64_t now, char type, const char *id);
void line_end(struct buf *lines);

/* A field with no value is left out. Users' text has its equals signs escaped too. */
void line_text(struct buf *lines, const char *name, const char *text);
void line_quoted(struct buf *lines, const char *name, const char *text);
/* For select and its like, which keep their equals signs. Empties `text`. */
void line_notation(struct buf *lines, const char *name, struct buf *text);
void line_number(struct buf *lines, const char *name, int64_t number);
void line_identity(struct buf *lines, const char *name, const char *user, const char *host);
/* As LIST.NAME=VALUE. */
void line_resource(struct buf *lines, const char *list, const struct resource *resource);
/* The same for each; frees them. */
void line_resources(struct buf *lines, const char *list, struct resources *resources);

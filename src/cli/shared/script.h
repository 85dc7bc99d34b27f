/* Job scripts: reading one, and finding the options in its directives. */
#pragma once

#include "command/options.h"

/* Reads `path`, or standard input if it is NULL. A byte-order mark is dropped and CR LF becomes
 * LF, so a script saved on Windows is the same job. ERR_SYSTEM leaves errno set. */
bool script_read(const char *path, struct buf *script, struct error *err);

struct directive_syntax {
    const char *prefix; /* "#PBS" */
    bool may_indent;
    const struct option_table *options;
};

/* Appends the options on the directive lines before the script's first command, with their line
 * numbers. Words may be quoted, and a word that starts with # begins a comment. After a failure,
 * *bad_line says where. The subject is "operand" if the text is a word that belongs to no option,
 * and "quote" for a quote that is not closed. */
bool script_scan(const struct buf *script, const struct directive_syntax *syntax,
                 struct command_line *line, int *bad_line, struct error *err);

/* Adds the text of a line, counted from 1, without its end. */
void script_line(const struct buf *script, int number, struct buf *out);

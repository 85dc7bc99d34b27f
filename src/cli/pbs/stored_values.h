/* How -l takes values that are too long for a command line: from a file, or from a directive. */
#pragma once

#include "command/options.h"

/* For NAME@=FILE. Fills the empty `value` with the file's exact bytes. */
bool value_file_read(const char *name, const char *path, struct buf *value, struct error *err);

/* A job's script goes to its node, so this rewrites the directives that hold a value which should
 * not: a long one, or a string whose resource lacks flag m. The lines keep their numbers. */
void script_remove_values(struct buf *script, const char *prefix,
                          const struct command_line *directives);

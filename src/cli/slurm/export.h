/* sbatch --export: which of the caller's variables a job gets. */
#pragma once

#include "model/context.h"

/* `list` is ALL, NONE, NIL, or names and NAME=VALUE pairs with or without ALL. NULL means ALL.
 * `instead`, unless NULL, has the variables that ALL stands for. */
void export_variables(const char *list, const struct strings *instead, struct context *context);

/* sbatch --export: which of the caller's variables a job gets. */
#pragma once

#include "model/context.h"

/* `list` is ALL, NONE, NIL, or names and NAME=VALUE pairs with or without ALL. NULL means ALL. */
void export_variables(const char *list, struct context *context);

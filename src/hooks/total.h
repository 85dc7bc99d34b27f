/* Adds up the results of the hooks of one event. */
#pragma once

#include "hooks/input.h"

/* Applies the result's edits to `input`, for the next hook to see. `total` gets the result's
 * verdict, and keeps its edits with those that it has. */
void total_add(struct hook_result *total, const struct hook_result *result,
               struct hook_input *input);

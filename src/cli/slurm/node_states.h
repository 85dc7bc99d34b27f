/* Choosing nodes by state, as sinfo -t does: idle,mix or idle&~drain. */
#pragma once

#include "command/manual.h"

/* An option's `apply` function, for a struct strings. */
bool node_states_add(void *list, const char *value, struct error *err);
/* `state` is as in node_values.h. An empty list has every state. */
bool node_states_have(const struct strings *list, unsigned state);
void node_states_describe(struct entries *entries);

/* Finding a node in a listing of the cluster, which has them in order of name. */
#pragma once

#include "model/request.h"

/* NULL if there is none. */
const struct node *node_named(const struct reply *cluster, const char *name);

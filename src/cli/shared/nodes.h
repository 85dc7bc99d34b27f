/* Finding a node in a listing of the cluster, which has them in order of name. */
#pragma once

#include "model/request.h"

/* NULL if there is none. */
const struct node *node_named(const struct reply *cluster, const char *name);
/* Adds to a listing that has no nodes only the pages that hold these, so that a command about one
 * node does not cost by the size of the cluster. False if cluster->error is set. */
bool nodes_fetch(const struct strings *names, struct reply *cluster);

#include "cli/shared/nodes.h"

#include <stdlib.h>

#include "base/hostlist.h"

static int compare_name_to_node(const void *name, const void *node)
{
    return host_compare(name, ((const struct node *)node)->name);
}

const struct node *node_named(const struct reply *cluster, const char *name)
{
    const struct nodes *nodes = &cluster->nodes;
    return nodes->count ? bsearch(name, nodes->items, nodes->count, sizeof *nodes->items,
                                  compare_name_to_node)
                        : NULL;
}

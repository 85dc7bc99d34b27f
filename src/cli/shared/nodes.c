#include "cli/shared/nodes.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "cli/shared/client.h"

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

bool nodes_fetch(const struct strings *names, struct reply *cluster)
{
    struct strings sorted = {0};
    struct request request;
    bool ok = true;
    VEC_EACH (name, names)
        strings_add(&sorted, *name);
    hostlist_sort(&sorted);
    request_init(&request, REQUEST_LIST_CLUSTER);
    VEC_EACH (name, &sorted) {
        struct reply page;
        if (cluster->next_node && host_compare(*name, cluster->next_node) < 0)
            continue;
        text_set(&request.first_node, *name);
        ok = client_call(&request, &page);
        reply_add_nodes(cluster, &page);
        if (!ok || !cluster->next_node)
            break;
    }
    request_free(&request);
    strings_free(&sorted);
    return ok;
}

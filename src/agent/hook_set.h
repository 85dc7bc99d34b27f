/* The hooks that the server has given this node. They are kept in a file, so that they outlast the
 * agent and reach the shepherds that are already at work. */
#pragma once

#include <sys/stat.h>

#include "hooks/call.h"
#include "model/order.h"

struct hook_set {
    struct order order; /* the last ORDER_HOOKS */
    struct hook_pool *pool;
    char *path;
    struct stat seen; /* the file as it was when `order` was read or written */
};

/* `folder` is the node's. */
struct hook_set *hook_set_open(const char *folder);
void hook_set_close(struct hook_set *set);

void hook_set_replace(struct hook_set *set, const struct order *order);
/* Reads the file again if it has changed. Pointers to the hooks may go stale. */
void hook_set_refresh(struct hook_set *set);

/* Appends a result as the server is to get it: without what only the node needs. */
struct hook_result *hook_set_add_report(struct hook_results *list,
                                        const struct hook_result *result);

/* The hooks that the server has given this node, and the node's settings for them to read. Both are
 * kept in files, so that they outlast the agent and reach the shepherds that are already at work.
 */
#pragma once

#include <sys/stat.h>

#include "hooks/call.h"
#include "model/order.h"

struct order_file {
    char *path;
    struct stat seen; /* as it was when its order was read or written */
};

struct hook_set {
    struct order order;    /* the last ORDER_HOOKS */
    struct order settings; /* the last ORDER_NODE */
    struct order_file order_file;
    struct order_file settings_file;
    struct hook_pool *pool;
};

/* `folder` is the node's. */
struct hook_set *hook_set_open(const char *folder);
void hook_set_close(struct hook_set *set);

/* Takes either kind of order. */
void hook_set_replace(struct hook_set *set, const struct order *order);
/* Each reads its file again if that has changed. Pointers into the order may go stale. */
void hook_set_refresh(struct hook_set *set);
const struct order *hook_set_settings(struct hook_set *set);

/* Appends a result as the server is to get it: without what only the node needs. */
struct hook_result *hook_set_add_report(struct hook_results *list,
                                        const struct hook_result *result);

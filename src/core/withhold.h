/* Flag m: what a node is told of custom resources, a job's and its own. */
#pragma once

#include "model/order.h"

/* A deep copy without the resources that lack the flag, or any text of Berth's that repeats them.
 * Its `values` name those, and the stored ones that the node may fetch. */
struct job job_for_node(const struct resource_defs *defs, const struct job *job);

/* Initialises `order` with an ORDER_NODE: what admins and hooks have set on the node. */
void order_for_node(const struct resource_defs *defs, const struct node *node, struct order *order);

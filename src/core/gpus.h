/* A node's `devices`. They are those that its `gpus` declares; or else those that its agent has
 * discovered; or else as many as its resources_available.ngpus. In the first two
 * cases the server keeps that count and those of the types, and defines their resources.
 *
 * An index never changes its meaning while a run holds it. */
#pragma once

#include "core/state.h"

/* Refuses a draft of a node whose GPUs make no sense, or are not those that runs hold. */
bool gpus_check(const struct core *core, const struct node *old, const struct node *draft,
                struct error *err);
/* Brings a checked draft's devices and counts up to date, before it takes the place of `old`. */
void gpus_settle(struct core *core, const struct node *old, struct node *draft);
/* The same for a live node: after a HELLO, and after any report while its `devices_lag`. */
void gpus_review(struct core *core, struct live_node *node);
/* And for all, after the resource of that name has been defined anew or deleted. */
void gpus_review_resource(struct core *core, const char *name);
/* Refuses to delete or spoil a resource that counts some node's GPUs. `def` is NULL for a deletion.
 */
bool gpus_check_resource(const struct core *core, const struct resource_def *before,
                         const struct resource_def *def, struct error *err);

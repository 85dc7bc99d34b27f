/* The nodes in memory, and which are connected. See core/tenants.h for what runs hold there. */
#pragma once

#include "core/state.h"

void nodes_init(struct core *core);
void nodes_free(struct core *core);

/* Takes over what `node` owns. */
struct live_node *node_add(struct core *core, const struct node *node);
struct live_node *node_create(struct core *core, const char *name);
void node_drop(struct core *core, struct live_node *node);
/* For a name in a request, which may be NULL. */
bool node_check_known(const struct cluster *cluster, const char *name, struct error *err);
/* Lets the scheduler see a change that is not stored. */
void node_measure(struct core *core, struct live_node *node);
/* Saves it, and lets the scheduler see the change. */
void node_changed(struct core *core, struct live_node *node);

struct live_node *node_of_link(const struct core *core, int64_t link);
/* Has its agent start afresh with a HELLO, if it ever hears this. */
void node_hang_up(struct core *core, const struct live_node *node);
/* With 0, the node is down. */
void node_set_link(struct core *core, struct live_node *node, int64_t link);
/* Does nothing while the node is down: its agent's HELLO will be answered in full. */
void node_order(struct core *core, const struct live_node *node, struct order *order,
                const struct job *files_of);

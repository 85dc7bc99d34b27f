/* The nodes in memory: which are connected, and which runs hold their resources. */
#pragma once

#include "core/state.h"

void nodes_init(struct core *core);
void nodes_free(struct core *core);

/* Takes over what `node` owns. */
struct live_node *node_add(struct core *core, const struct node *node);
struct live_node *node_create(struct core *core, const char *name);
void node_drop(struct core *core, struct live_node *node);
/* Saves it, and lets the scheduler see the change. */
void node_changed(struct core *core, struct live_node *node);

struct live_node *node_of_link(const struct core *core, int64_t link);
/* With 0, the node is down. */
void node_set_link(struct core *core, struct live_node *node, int64_t link);
/* Does nothing while the node is down: its agent's HELLO will be answered in full. */
void node_order(struct core *core, const struct live_node *node, struct order *order,
                const struct job *files_of);

/* Takes the lowest free slots. If a forced start finds too few, it shares the lowest busy ones. */
void node_take_slots(struct live_node *node, int64_t count, struct spans *slots);
/* The same for slots that were given out before. */
void node_claim_slots(struct live_node *node, const struct spans *slots);
/* Copies the tenant, whose slots have been taken or claimed, and which is expected until `end`. */
void node_admit(struct core *core, struct live_node *node, const struct tenant *tenant,
                int64_t end);
struct tenant *node_tenant(const struct live_node *node, int64_t job, int64_t run);
void node_expect_end(struct core *core, struct live_node *node, int64_t job, int64_t run,
                     int64_t end);
/* Does nothing if the run holds nothing there. */
void node_vacate(struct core *core, struct live_node *node, int64_t job, int64_t run);

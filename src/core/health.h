/* Whether a node that answers is fit for work: the site's health check, missing memory and GPUs,
 * full disks, hung shepherds, and launches that fail by its fault.
 *
 * Each of these drains a node by setting it offline under its own name, and only if it is not out
 * already. It puts back only what it took out: see node_drainer(). Every report carries the whole
 * verdict, and the checkup that the agent goes by, so nothing is lost with a connection. */
#pragma once

#include "core/call.h"

/* At a HELLO, before the node is marked up. */
void health_greet(const struct core *core, struct live_node *node);
void health_take_vitals(struct core *core, struct live_node *live, const struct vitals *vitals);
/* Tells every agent, if the settings have changed since it last did. */
void health_follow_settings(struct core *core);

void health_launch_worked(struct live_node *node);
void health_launch_failed(struct core *core, struct live_node *node, const char *why);
void health_kill_failed(struct core *core, struct live_node *node, int64_t job);

/* Before an admin's or a hook's draft replaces the node. True if they have taken over a drain. */
bool health_review_draft(const struct call *call, const struct live_node *node, struct node *draft);

/* Nodes that have fallen silent.
 *
 *   up -> down -> (being fenced) -> given up
 *
 * Any report is a heartbeat. Silence is counted in EVENT_TICKs and never by the date, and the count
 * is not stored. So it grows only while this server leads and runs, and a new leader starts from 0.
 * It also stands still while most nodes are silent, since the fault is then more likely here.
 *
 * Giving a node up releases its parts without its word. What still runs there when it returns is a
 * stray, and is killed: see core/reports.c. */
#pragma once

#include "core/state.h"

void on_tick(struct core *core, const struct event *event);
void on_fenced(struct core *core, const struct event *event);

void silence_break(const struct core *core, struct live_node *node);
/* Whether the job runs on when that part is lost. */
bool part_is_dispensable(const struct job *job, const struct part *part);
/* Fails the runs there. Their parts are released at once if the node cannot be reached. */
void silence_evict(struct core *core, struct live_node *node, const char *why);

/* Whether it has yet to report since a restore. Loading such a node sets core->awaits_agents. */
bool node_is_awaited(const struct node *node);
/* Clears that once they all have, or have had their time. */
void silence_review_restore(struct core *core);
/* Keeps the numbers in a node's first HELLO to this store from being given out again. Call it
 * before the node takes the HELLO's facts. */
void silence_skip_known(struct core *core, const struct node *node, const struct report *hello);

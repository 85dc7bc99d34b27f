/* What agents say, and what it means for their nodes and runs. See model/order.h for the rules. */
#pragma once

#include "core/state.h"

void on_report(struct core *core, const struct event *event);
void on_hangup(struct core *core, const struct event *event);

/* Tells the agent on that link to exit. */
void agent_dismiss(struct core *core, int64_t link, const char *why);

/* What a node tells a hook: of itself, and of a job. */
#pragma once

#include "agent/spool.h"

/* Initialises `input` with what every event on this node has. */
void hook_event_init(const struct site *site, enum hook_event event, struct hook_input *input);

/* Brings the job in a launch order up to date with how its part is doing. */
void hook_event_update_job(struct order *order, const struct part_status *status);
/* Adds that job, and the variables for Slurm's Prolog and Epilog. */
void hook_event_add_job(const struct site *site, const struct order *order,
                        struct hook_input *input);

/* Keeps a launch order in its part's folder, for the agent and for a sweeper. */
void hook_event_remember(const char *folder, const struct order *order);
/* Initialises `order` with that, or else with the little that the part's record knows. */
void hook_event_recall(const struct site *site, const struct part_status *part,
                       struct order *order);

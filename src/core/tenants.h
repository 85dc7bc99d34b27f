/* What runs and claims hold on nodes. See sched/lodger.h for how shared slots are counted. */
#pragma once

#include "core/state.h"

/* Copies the tenant, which is expected until `end`. `job` is NULL for a stray. */
void node_admit(struct core *core, struct live_node *node, const struct tenant *tenant,
                struct live_job *job, int64_t end);
/* The same for a part of the job's run, or with a `run` of 0, of its claim. */
void node_admit_part(struct core *core, struct live_job *job, int64_t run, const struct part *part,
                     int64_t end);
struct tenant *node_tenant(const struct live_node *node, int64_t job, int64_t run);
/* Does nothing if the run holds nothing there. */
void node_vacate(struct core *core, struct live_node *node, int64_t job, int64_t run);
/* Makes the run's tenant a stray. */
void node_disown(struct core *core, struct live_node *node, int64_t job, int64_t run);
/* After a change to its size. */
void node_find_free_slots(struct live_node *node);

/* Brings a started job's tenants up to date with it. */
void tenants_update(struct core *core, const struct live_job *job);
/* The layer for a new run on those parts. */
int64_t tenants_layer(const struct core *core, const struct parts *parts);

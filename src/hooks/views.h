/* Jobs, nodes and the rest as hooks see them: PBS's records (cli/pbs/record.h), with each list of
 * resources as an object, and times as seconds since 1970. */
#pragma once

#include "hooks/stage.h"

json_t *view_job(struct stage *stage, const struct job *job);
/* Only its id, and what differs from `old`. */
json_t *view_job_change(struct stage *stage, const struct job *job, const struct job *old);
/* NULL on failure. */
json_t *view_variables(struct stage *stage, const struct job *job, struct error *err);
json_t *view_node(struct stage *stage, const struct node *node);
json_t *view_reservation(struct stage *stage, const struct reservation *reservation);
/* Any other record, which it takes over. */
json_t *view_record(json_t *record);

/* By id, and by name. */
json_t *view_jobs(struct stage *stage, const struct jobs *jobs);
json_t *view_nodes(struct stage *stage, const struct nodes *nodes);

/* The word for a resource's type. */
const char *view_type(enum resource_type type);

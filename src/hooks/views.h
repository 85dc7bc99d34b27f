/* Jobs, nodes and the rest as hooks see them: PBS's records (cli/pbs/record.h), with each list of
 * resources as an object, and times as seconds since 1970. */
#pragma once

#include "hooks/stage.h"

#define RESOURCE_LIST "Resource_List"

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

/* The object of that name in a view, which is added if there is none. */
json_t *view_member(json_t *object, const char *name, size_t size);
/* Adds nothing for 0. */
void view_time(json_t *view, const char *name, int64_t when);
/* Remembers them for the hook to ask, since a node has no definitions. */
void view_note_types(struct stage *stage, const struct resources *list);
/* The word for a resource's type. */
const char *view_type(enum resource_type type);

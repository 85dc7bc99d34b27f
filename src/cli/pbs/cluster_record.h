/* The records (see record.h) of the objects that qmgr configures, from their attribute tables. */
#pragma once

#include "cli/pbs/record.h"

json_t *record_of_server(const struct settings *settings);
json_t *record_of_queue(const struct queue *queue);
json_t *record_of_sched(const struct settings *settings);
json_t *record_of_resource(const struct resource_def *def);
/* JSON has times as numbers and the jobs as a list. */
json_t *record_of_node(const struct node *node, const char *server, bool for_json);

/* 12, or 12[3] for a task. The caller frees it. */
char *tenant_id(const struct tenant *tenant);
/* A JSON list of whole ids. */
json_t *node_job_ids(const struct node *node, const char *server);

const char *server_state(const struct settings *settings);
/* free, or a list such as offline,job-busy. */
void node_state_format(const struct node *node, struct buf *out);
/* Whether the row is one of the two that PBS shows as a node's state. */
bool attr_is_node_state(const struct attr *attr);
/* Else it is suspended, or only a claim. */
bool tenant_runs(const struct tenant *tenant);

/* A site's own resources in Slurm's terms. A generic resource (gres) is a counted resource of
 * nodes, where `gpu` means ngpus. A licence is one of the whole job, from the server's pool. */
#pragma once

#include "cli/slurm/field.h"
#include "model/edit.h"
#include "model/gpu.h"

/* Replaces the list by NAME[:COUNT] or gpu:TYPE[:COUNT], between commas. */
bool gres_parse(const char *text, struct resources *list, struct error *err);
/* Adds the edit of a node's `gpus`, if the list names any. */
void gres_declare_gpus(const struct resources *list, struct edits *edits);

/* Options' `apply` functions. They do the same, but leave out a count of 0. */
bool set_gres(void *resources, const char *value, struct error *err);
bool set_licenses(void *resources, const char *value, struct error *err);

/* Slurm's words if the server refused one of the demand's resources; else NULL. */
const char *demand_refusal_words(const struct demand *demand, const struct error *err);

/* gres:gpu:2. */
row_text job_gres_per_node, job_gres_per_task;
/* matlab:1. */
row_text job_licenses;
/* These three continue a list of TRES: ,gres/gpu=2,license/matlab=1. */
row_text job_asked_tres_tail, job_tres_tail;
void nodes_tres_tail(const struct node_group *nodes, bool in_use, struct buf *out);

/* gpu:a100:2(IDX:0-1). */
void gres_format_part(const struct part *part, struct buf *out);
/* What the run holds on all its nodes. */
row_text job_gres;
/* Of row->node. */
row_text node_gres, node_gres_used;

/* What scontrol's changes to nodes and to partitions share. Both are edits to the attributes that
 * qmgr knows. */
#pragma once

#include "model/request.h"

#define UPDATE_REFUSED "slurm_update error: "

void start_change(struct request *request, enum config_verb verb, enum config_kind kind);
/* Returns the exit status, having reported any refusal. */
int send_change(struct request *request);
void edits_set_flag(struct edits *edits, const char *name, bool value);
/* Appends the edits to a queue that one of a partition's keys, named in full, comes to. */
bool partition_key_edits(const char *name, const char *value, struct edits *edits,
                         struct error *err);

/* What a node's GPUs add to the test of that node. They are counted like any resource; this is only
 * for what counts cannot say. */
#pragma once

#include "sched/room.h"

/* Adds the indices that runs and claims hold. A suspension may have released a run's. */
void gpus_in_use(const struct live_node *node, struct spans *indices);
/* The same, less those that supposed victims would give up. */
void gpus_barred(const struct trial *trial, const struct live_node *node, struct spans *indices);
/* Whether a suspended run that released its GPUs may have them back. */
bool gpus_are_clear(const struct live_node *node, const struct job *job, const struct part *part);

/* A bit for each of the shape's dimensions that counts GPUs. */
unsigned gpu_dimensions(const struct trial *trial);
/* How many more of that GPU's type the trial may have, by the counts. */
int64_t gpu_room_of_type(const struct trial *trial, const struct live_node *node, const char *type);
/* Lowers what is free now of a resource, if it counts GPUs, to those that could be assigned. */
int64_t gpu_room_by_index(const struct trial *trial, const struct live_node *node, int64_t resource,
                          int64_t have);

/* Puts in a job's totals the GPUs that its run or claim has, which may be more than it asked for,
 * and of types that it did not name. */
void gpus_count_given(const struct cluster *cluster, const struct job *job, struct amounts *totals);
/* Whether the limits on a type let the trial have it for GPUs of no named type. */
bool gpu_type_is_open(const struct trial *trial, const char *type, bool is_now);
/* Lowers what a node has of a resource, if that is ngpus, to those of open types. */
int64_t gpu_room_by_limits(const struct trial *trial, const struct live_node *node,
                           int64_t resource, int64_t have, bool is_now);

/* Lowers what room_holds() has found, by what the node keeps for its idle GPUs. */
int64_t gpu_room_less_kept(const struct trial *trial, const struct live_node *node,
                           const struct room *room, size_t group, int64_t count, int64_t wanted,
                           struct obstacle *why);

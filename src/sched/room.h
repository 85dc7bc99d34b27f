/* How much of a node a job could have, and how many chunks that holds. */
#pragma once

#include "sched/cluster.h"

/* Which cluster a placement is tried on. */
enum view {
    VIEW_PASS,  /* as it is, less the nodes that this pass keeps for blocked jobs */
    VIEW_NOW,   /* as it is */
    VIEW_EMPTY, /* as if no job ran */
    VIEW_WHOLE, /* and as if every node were up */
};

struct room {
    int64_t cpus;
    int64_t mem;
};

/* What is left on the node for the demand's chunks, once its per-node amounts are taken. False if
 * the job cannot use the node at all. */
bool room_on(const struct cluster *cluster, const struct live_node *node, enum view view,
             const struct demand *demand, struct room *room);
/* What is free there for any job. */
struct room room_free(const struct cluster *cluster, const struct live_node *node, enum view view);

int64_t chunk_mem(const struct chunk *chunk, const struct demand *demand);
/* How many such chunks fit in `room`, on a node that already has `placed` of the job's. */
int64_t room_holds(const struct room *room, const struct live_node *node,
                   const struct demand *demand, const struct chunk *chunk, int64_t placed);

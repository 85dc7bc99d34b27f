/* The index of nodes by the CPUs that they have free, and for how long. Reservations and promises
 * (sched/promise.h) cut that time short. It gives only an upper bound, which spares a search the
 * nodes that room_on() would refuse. */
#pragma once

#include "sched/room.h"

/* A job on fewer nodes is tried sooner than the nodes are counted. */
enum { FEW_NODES = 8 };

/* What a node must have to be of any use to a trial. */
struct wish {
    int64_t cpus;
    int64_t end; /* 0 if the index says nothing about its time */
    int64_t chunk_cpus;
    int64_t per_node;
};

struct supply {
    int64_t nodes;
    int64_t chunks;
};

void vacancy_summarise(struct tree_link *link);
/* Sets the node's own from its `free_cpus`, before it is filed. */
void vacancy_measure(const struct cluster *cluster, struct live_node *node);
/* After a change to its holdings, its promises, or the end of a use. */
void vacancy_update(const struct cluster *cluster, struct live_node *node);

/* The fewest CPUs that the shape could take of a node that has some of that group. */
int64_t vacancy_least_cpus(const struct cluster *cluster, const struct shape *shape, size_t group);
/* For a trial of a start now. */
struct wish vacancy_wish(const struct trial *trial, size_t group);

/* The next in the order of filling that may meet the wish; the first, if `after` is NULL. */
struct live_node *vacancy_next(const struct cluster *cluster, const struct live_node *after,
                               const struct wish *wish);

/* It stops counting once that meets `enough`, which may be NULL. */
struct supply vacancy_count(const struct cluster *cluster, const struct wish *wish,
                            const struct demand *enough);
/* For a demand of one group of chunks. */
bool supply_meets(struct supply supply, const struct demand *demand);

/* What a job asks of the nodes, in a form that both dialects reduce to.
 *
 * A chunk is a set of resources that must lie on one node: a PBS chunk, or a Slurm task.
 *
 *   select=2:ncpus=4+1:ncpus=1   two groups of chunks
 *   place=pack                   max_nodes 1
 *   place=scatter                per_node 1
 *   -N 2 -n 9 -c 2               9 chunks of 2 CPUs, min_nodes and max_nodes 2
 *   -n 5 --ntasks-per-node=2     5 chunks, per_node 2
 *   -N 2-4 --ntasks-per-node=3   count 0, which means per_node chunks on every node it gets */
#pragma once

#include "model/resource.h"

struct chunk {
    int64_t count;
    int64_t cpus;    /* UNSET until the server applies the site's default */
    int64_t mem;     /* 0: none asked for */
    int64_t procs;   /* MPI processes, or UNSET */
    int64_t threads; /* OpenMP threads, or UNSET */
    char *host;
    struct resources resources; /* any others, of those with flag h */
};

struct chunks {
    VEC_FIELDS(struct chunk);
};

/* A count of 0, min_nodes and required_hosts are only for demands with one group of chunks. */
struct demand {
    struct chunks chunks;
    int64_t min_nodes;
    int64_t max_nodes; /* 0: no bound. Given a range, the job takes as many as are free. */
    int64_t per_node;  /* the most chunks on one node; 0: no bound */
    int64_t min_node_cpus;
    int64_t mem_per_node;
    int64_t mem_per_cpu;
    bool all_mem;   /* all of each node's memory */
    bool exclusive; /* all of each node's CPUs, and no other job there */
    struct strings required_hosts;
    struct strings excluded_hosts;
    struct resources node_resources; /* on each node, however many chunks it has */
    struct resources
        resources;    /* for the whole job. The server moves those of nodes into chunks. */
    char *constraint; /* on each node's features: names, with & | and brackets */
    char *group;      /* a resource of which all its nodes have the same value */
    /* A total of the GPUs in node_resources. The server fixes the number of nodes and gives each an
     * even share. This stays only if some nodes must have one more. */
    int64_t gpus;
    int64_t cpus_per_gpu; /* from these two the server works out the CPUs and the memory */
    int64_t mem_per_gpu;
};

extern const struct schema chunk_schema;
extern const struct schema demand_schema;

/* Totals, on the fewest nodes that the demand itself allows. */
int64_t demand_nodes(const struct demand *demand);
int64_t demand_chunks(const struct demand *demand);
int64_t demand_cpus(const struct demand *demand);
int64_t demand_mem(const struct demand *demand);
/* The same for any other numeric resource. */
int64_t demand_amount(const struct demand *demand, const char *resource);
/* Its first mention anywhere in the demand; NULL if there is none. */
const struct resource *demand_find(const struct demand *demand, const char *resource);

/* Refuses a demand that contradicts itself. */
bool demand_check(const struct demand *demand, struct error *err);

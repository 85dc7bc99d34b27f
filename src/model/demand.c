#include "model/demand.h"

#include <inttypes.h>

#include "base/hostlist.h"
#include "base/limits.h"
#include "model/gpu.h"
#include "model/value.h"

static const struct attr chunk_attrs[] = {
    {ATTR(struct chunk, 1, count, INT), .initial = 1, .max = MOST_CHUNKS},
    {ATTR(struct chunk, 2, cpus, INT), .initial = UNSET, .min = 1, .max = MOST_NODE_CPUS},
    {ATTR(struct chunk, 3, mem, SIZE), .max = MOST_MEM},
    {ATTR(struct chunk, 4, procs, INT), .initial = UNSET, .max = MOST_NODE_CPUS},
    {ATTR(struct chunk, 5, threads, INT), .initial = UNSET, .max = MOST_NODE_CPUS},
    {ATTR(struct chunk, 6, host, TEXT), .max = HOST_NAME_LIMIT},
    {ATTR(struct chunk, 7, resources, RESOURCES), .schema = &resource_schema},
};
const struct schema chunk_schema = SCHEMA("chunk", struct chunk, chunk_attrs);

static const struct attr demand_attrs[] = {
    {ATTR(struct demand, 1, chunks, OBJECTS), .schema = &chunk_schema},
    {ATTR(struct demand, 2, min_nodes, INT), .max = MOST_CHUNKS},
    {ATTR(struct demand, 3, max_nodes, INT), .max = MOST_CHUNKS},
    {ATTR(struct demand, 4, per_node, INT), .max = MOST_NODE_CPUS},
    {ATTR(struct demand, 5, min_node_cpus, INT), .max = MOST_NODE_CPUS},
    {ATTR(struct demand, 6, mem_per_node, SIZE), .max = MOST_MEM},
    {ATTR(struct demand, 7, mem_per_cpu, SIZE), .max = MOST_MEM_PER_CPU},
    {ATTR(struct demand, 8, all_mem, BOOL)},
    {ATTR(struct demand, 9, exclusive, BOOL)},
    {ATTR(struct demand, 10, required_hosts, STRINGS)},
    {ATTR(struct demand, 11, excluded_hosts, STRINGS)},
    {ATTR(struct demand, 12, node_resources, RESOURCES), .schema = &resource_schema},
    {ATTR(struct demand, 13, resources, RESOURCES), .schema = &resource_schema},
    {ATTR(struct demand, 14, constraint, TEXT), .max = 4096},
    {ATTR(struct demand, 15, group, TEXT), .max = HOST_NAME_LIMIT},
    {ATTR(struct demand, 16, gpus, INT), .max = MOST_CHUNKS},
    {ATTR(struct demand, 17, cpus_per_gpu, INT), .max = MOST_NODE_CPUS},
    {ATTR(struct demand, 18, mem_per_gpu, SIZE), .max = MOST_MEM_PER_CPU},
};
const struct schema demand_schema = SCHEMA("demand", struct demand, demand_attrs);

/* Stops at the largest number instead of overflowing. */
static int64_t add_product(int64_t sum, int64_t count, int64_t each)
{
    int64_t product;
    if (__builtin_mul_overflow(count, each, &product) || __builtin_add_overflow(sum, product, &sum))
        return INT64_MAX;
    return sum;
}

static int64_t stated_chunks(const struct demand *demand)
{
    int64_t total = 0;
    VEC_EACH (chunk, &demand->chunks)
        total += chunk->count;
    return total;
}

int64_t demand_nodes(const struct demand *demand)
{
    int64_t nodes = MAX_OF(demand->min_nodes, (int64_t)demand->required_hosts.count);
    if (demand->per_node)
        nodes = MAX_OF(nodes, (stated_chunks(demand) + demand->per_node - 1) / demand->per_node);
    return MAX_OF(nodes, 1);
}

static int64_t count_of(const struct demand *demand, const struct chunk *chunk)
{
    return chunk->count ? chunk->count : demand_nodes(demand) * demand->per_node;
}

int64_t demand_chunks(const struct demand *demand)
{
    int64_t total = 0;
    VEC_EACH (chunk, &demand->chunks)
        total += count_of(demand, chunk);
    return total;
}

int64_t demand_cpus(const struct demand *demand)
{
    int64_t total = 0;
    VEC_EACH (chunk, &demand->chunks)
        total = add_product(total, count_of(demand, chunk), MAX_OF(chunk->cpus, 1));
    return MAX_OF(total, demand_nodes(demand) * demand->min_node_cpus);
}

int64_t demand_mem(const struct demand *demand)
{
    int64_t total = add_product(0, demand_nodes(demand), demand->mem_per_node);
    VEC_EACH (chunk, &demand->chunks)
        total = add_product(total, count_of(demand, chunk), chunk->mem);
    return add_product(total, demand_cpus(demand), demand->mem_per_cpu);
}

static int64_t amount_in(const struct resources *list, const char *resource)
{
    const struct resource *found = resources_find(list, resource);
    return found ? found->amount : 0;
}

int64_t demand_amount(const struct demand *demand, const char *resource)
{
    if (demand->gpus && gpu_is_resource(resource) && amount_in(&demand->node_resources, resource))
        return demand->gpus;
    int64_t total = add_product(amount_in(&demand->resources, resource), demand_nodes(demand),
                                amount_in(&demand->node_resources, resource));
    VEC_EACH (chunk, &demand->chunks)
        total = add_product(total, count_of(demand, chunk), amount_in(&chunk->resources, resource));
    return total;
}

const struct resource *demand_find(const struct demand *demand, const char *resource)
{
    const struct resource *found = resources_find(&demand->resources, resource);
    if (!found)
        found = resources_find(&demand->node_resources, resource);
    VEC_EACH (chunk, &demand->chunks)
        if (!found)
            found = resources_find(&chunk->resources, resource);
    return found;
}

static bool check_groups(const struct demand *demand, struct error *err)
{
    size_t groups = demand->chunks.count;
    if (groups == 0 || groups > MOST_CHUNK_GROUPS || demand_chunks(demand) > MOST_CHUNKS)
        return FAIL(err, ERR_BAD_VALUE,
                    "ask for 1 to %" PRId64 " chunks or tasks, of %d kinds at most", MOST_CHUNKS,
                    MOST_CHUNK_GROUPS);
    VEC_EACH (chunk, &demand->chunks)
        if (chunk->count == 0 && (groups > 1 || demand->per_node == 0))
            return FAIL(err, ERR_BAD_VALUE, "ask for at least one of each chunk");
    if (groups > 1 && (demand->min_nodes > 1 || demand->required_hosts.count))
        return FAIL(err, ERR_BAD_VALUE,
                    "chunks of several kinds cannot have a node count or a list of required "
                    "nodes: name a host in each chunk");
    return true;
}

bool demand_check(const struct demand *demand, struct error *err)
{
    if (!object_check(&demand_schema, demand, err) || !check_groups(demand, err))
        return false;
    int64_t nodes = demand_nodes(demand);
    if (demand->max_nodes && nodes > demand->max_nodes)
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "nodect",
                          "the request needs %" PRId64 " nodes but allows %" PRId64
                          ": allow more nodes, or more tasks on each",
                          nodes, demand->max_nodes);
    if (nodes > demand_chunks(demand))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "nodect",
                          "%" PRId64 " tasks cannot cover %" PRId64
                          " nodes: ask for more tasks or fewer nodes",
                          demand_chunks(demand), nodes);
    return true;
}

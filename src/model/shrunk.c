#include "model/shrunk.h"

#include "model/gpu.h"

static int64_t chunks_left(const struct run *run, size_t group)
{
    int64_t count = 0;
    VEC_EACH (part, &run->parts)
        count += group < part->chunks.count ? part->chunks.items[group] : 0;
    return count;
}

static void fit_to_parts(struct demand *demand, const struct run *run)
{
    int64_t nodes = (int64_t)run->parts.count;
    int64_t gpus = 0;
    VEC_EACH (part, &run->parts)
        gpus += resources_get(&part->resources, GPUS);
    demand->gpus = MIN_OF(demand->gpus, gpus);
    demand->min_nodes = MIN_OF(demand_nodes(demand), nodes);
    demand->required_hosts = (struct strings){0};
    for (size_t group = demand->chunks.count; group-- > 0;) {
        struct chunk *chunk = &demand->chunks.items[group];
        if (chunk->count && (chunk->count = chunks_left(run, group)) == 0)
            VEC_REMOVE(&demand->chunks, group);
    }
}

struct demand shrunk_demand(const struct job *job)
{
    struct demand demand = job->demand;
    demand.chunks = (struct chunks){0};
    VEC_EACH (chunk, &job->demand.chunks)
        *VEC_ADD(&demand.chunks) = *chunk;
    if (job->run.given_up.count)
        fit_to_parts(&demand, &job->run);
    return demand;
}

int64_t shrunk_amount(const struct job *job, const char *resource)
{
    if (job->run.given_up.count == 0)
        return demand_amount(&job->demand, resource);
    struct demand demand = shrunk_demand(job);
    int64_t amount = demand_amount(&demand, resource);
    VEC_FREE(&demand.chunks);
    return amount;
}

struct job shrunk_undone(const struct job *job)
{
    struct job whole = *job;
    whole.run.parts = whole.run.given_up = (struct parts){0};
    VEC_EACH (part, &job->run.parts)
        *VEC_ADD(&whole.run.parts) = *part;
    for (size_t i = job->run.given_up.count; i-- > 0;)
        *VEC_ADD(&whole.run.parts) = job->run.given_up.items[i];
    return whole;
}

#include "sched/remedy.h"

#include "base/units.h"
#include "sched/limits.h"
#include "sched/plan.h"
#include "sched/policy.h"

enum { MOST_REMEDIES = 3, MOST_GROUPS_TRIED = 4, TIME_STEP = 60 };

struct search {
    const struct cluster *cluster;
    int64_t now;
    struct job job; /* borrowed, but for its demand. Each attempt changes it and puts it back. */
    struct live_queues queues;
    struct why *why;
    const struct live_reservation *inside;
    int64_t group;      /* that is being tried, from 1 */
    int64_t asked_time; /* not 0 while the time is cut short, to find changes that need both */
    struct {
        VEC_FIELDS(double);
    } sizes; /* of the remedies: the share of the request that each gives up */
};

/* A number in the request that could be lowered. */
struct knob {
    int64_t *value;
    const char *resource;
    enum resource_type type;
    enum remedy_scope scope;
};

static int64_t least_allowed(const struct search *search, const struct queue *queue,
                             const char *resource)
{
    int64_t least = resources_get(&queue->rules.resources_min, resource);
    if (least == UNSET)
        least = resources_get(&search->cluster->settings.rules.resources_min, resource);
    return least == UNSET ? 0 : least;
}

static bool queue_takes(const struct search *search, const struct queue *queue,
                        const struct job *job, bool past_minimums)
{
    struct error over;
    return limits_allow(search->cluster, queue, job, &over) ||
           (past_minimums &&
            job_amount(job, over.subject) < least_allowed(search, queue, over.subject));
}

static bool fits_now(const struct search *search, const struct shape *key)
{
    struct plan plan = {0};
    struct shape *shape = shape_new(search->cluster, key);
    bool fits = shape && plan_now(search->cluster, shape, search->now, &plan);
    placement_free(&plan.placement);
    shape_free(shape);
    return fits;
}

static bool attempt(const struct search *search, bool past_minimums)
{
    struct job job = search->job;
    struct demand *demand = &job.demand;
    struct error contradiction;
    if (demand->chunks.items[0].count)
        demand->min_nodes = MIN_OF(demand->min_nodes, demand->chunks.items[0].count);
    if (!demand_check(demand, &contradiction))
        return false;
    struct shape key = {*demand, policy_duration(search->cluster, &job), job.min_walltime};
    key.inside = search->inside;
    key.limit = job.walltime ? job.walltime : 2 * FOREVER;
    if (job.walltime)
        key.duration = MIN_OF(key.duration, job.walltime);
    VEC_EACH (queue, &search->queues)
        if (queue_takes(search, &(*queue)->queue, &job, past_minimums))
            *VEC_ADD(&key.queues) = *queue;
    bool starts = key.queues.count && fits_now(search, &key);
    VEC_FREE(&key.queues);
    return starts;
}

static bool would_start(const struct search *search)
{
    return attempt(search, false);
}

/* Sets the knob to the highest value under `asked` that starts, in whole steps; false if none does.
 * Halving needs all that is below a good value to be good, so the minimums are tested last. */
static bool lower(const struct search *search, const struct knob *knob, int64_t asked)
{
    int64_t step = knob->type == RESOURCE_SIZE       ? MIB
                   : knob->type == RESOURCE_DURATION ? TIME_STEP
                                                     : 1;
    int64_t works = 0;
    int64_t fails = (MIN_OF(asked, MOST_MEM) + step - 1) / step;
    while (fails - works > 1) {
        int64_t middle = works + (fails - works) / 2;
        *knob->value = middle * step;
        *(attempt(search, true) ? &works : &fails) = middle;
    }
    *knob->value = works * step;
    return works && would_start(search);
}

static struct knob time_knob(struct search *search)
{
    struct job *job = &search->job;
    if (job->min_walltime)
        return (struct knob){&job->min_walltime, "min_walltime", RESOURCE_DURATION};
    return (struct knob){&job->walltime, "walltime", RESOURCE_DURATION};
}

/* The longest time that starts along with the change that is being tried. */
static int64_t longest_time(struct search *search)
{
    struct knob knob = time_knob(search);
    int64_t shortest = *knob.value;
    int64_t longest = lower(search, &knob, search->asked_time) ? *knob.value : shortest;
    *knob.value = shortest;
    return longest;
}

/* With the change still made. */
static void offer(struct search *search, double size, struct remedy remedy)
{
    size_t at = 0;
    remedy.group = search->group;
    remedy.with_time = search->asked_time ? longest_time(search) : 0;
    while (at < search->sizes.count && search->sizes.items[at] <= size)
        at++;
    *VEC_INSERT(&search->sizes, at) = size;
    *VEC_INSERT(&search->why->remedies, at) = remedy;
}

static void turn_from(struct search *search, struct knob knob, int64_t asked)
{
    int64_t before = *knob.value;
    if (lower(search, &knob, asked)) {
        struct buf value = {0};
        resource_format_amount(knob.type, *knob.value, &value);
        offer(search, 1 - (double)*knob.value / (double)asked,
              (struct remedy){text_copy(knob.resource), buf_take(&value), *knob.value, knob.scope});
    }
    *knob.value = before;
}

static void turn(struct search *search, struct knob knob)
{
    turn_from(search, knob, *knob.value);
}

static void offer_to_drop(struct search *search, const char *resource, enum remedy_scope scope)
{
    if (would_start(search))
        offer(search, 1, (struct remedy){text_copy(resource), .scope = scope});
}

static void try_resources(struct search *search, struct resources *list, enum remedy_scope scope)
{
    for (size_t i = 0; i < list->count; i++) {
        struct resource resource = list->items[i];
        size_t before = search->sizes.count;
        if (resource_type_is_number(resource.type))
            turn(search,
                 (struct knob){&list->items[i].amount, resource.name, resource.type, scope});
        VEC_REMOVE(list, i);
        if (search->sizes.count == before)
            offer_to_drop(search, resource.name, scope);
        *VEC_INSERT(list, i) = resource;
    }
}

static void try_chunk(struct search *search, size_t group)
{
    struct chunk *chunk = &search->job.demand.chunks.items[group];
    char *host = chunk->host;
    search->group = (int64_t)group + 1;
    turn(search, (struct knob){&chunk->count, "chunks", RESOURCE_LONG, SCOPE_LAYOUT});
    turn(search, (struct knob){&chunk->cpus, "ncpus", RESOURCE_LONG, SCOPE_CHUNK});
    turn(search, (struct knob){&chunk->mem, "mem", RESOURCE_SIZE, SCOPE_CHUNK});
    try_resources(search, &chunk->resources, SCOPE_CHUNK);
    chunk->host = NULL;
    if (host)
        offer_to_drop(search, "host", SCOPE_LAYOUT);
    chunk->host = host;
    search->group = 0;
}

static void try_amounts(struct search *search)
{
    struct demand *demand = &search->job.demand;
    if (demand->chunks.items[0].count == 0)
        turn(search, (struct knob){&demand->min_nodes, "nodes", RESOURCE_LONG, SCOPE_LAYOUT});
    turn(search, (struct knob){&demand->mem_per_node, "mem", RESOURCE_SIZE, SCOPE_NODE});
    turn(search, (struct knob){&demand->mem_per_cpu, "mem", RESOURCE_SIZE, SCOPE_CPU});
    for (size_t i = 0; i < demand->chunks.count && i < MOST_GROUPS_TRIED; i++)
        try_chunk(search, i);
    try_resources(search, &demand->node_resources, SCOPE_NODE);
    try_resources(search, &demand->resources, SCOPE_JOB);
}

static void try_placements(struct search *search)
{
    static const char *const conditions[] = {"exclusive", "all_mem",        "constraint",
                                             "group",     "required_hosts", "excluded_hosts",
                                             "max_nodes", "per_node"};
    struct demand *demand = &search->job.demand;
    const struct demand asked = *demand;
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        const struct attr *attr = schema_find(&demand_schema, conditions[i]);
        if (attr_is_initial(attr, demand))
            continue;
        attr_init(attr, demand);
        offer_to_drop(search, attr->name, SCOPE_LAYOUT);
        *demand = asked;
    }
}

static int64_t shortest_allowed(const struct search *search)
{
    int64_t shortest = MOST_SECONDS;
    VEC_EACH (queue, &search->queues)
        shortest = MIN_OF(shortest, least_allowed(search, &(*queue)->queue, "walltime"));
    return MAX_OF(shortest, TIME_STEP);
}

static void try_all(struct search *search)
{
    struct knob time = time_knob(search);
    int64_t asked = *time.value ? *time.value : MOST_SECONDS;
    turn_from(search, time, asked);
    try_amounts(search);
    try_placements(search);
    if (search->sizes.count || shortest_allowed(search) >= asked)
        return;
    search->asked_time = asked;
    *time.value = shortest_allowed(search);
    try_amounts(search);
    try_placements(search);
}

/* Its own queue stands in if all are stopped, which the caveat then says. */
static void list_queues(struct search *search, const struct live_job *job)
{
    VEC_EACH (name, &job->job.queues) {
        struct live_queue *queue = cluster_queue(search->cluster, *name);
        if (queue && queue->queue.started)
            *VEC_ADD(&search->queues) = queue;
    }
    if (search->queues.count == 0)
        *VEC_ADD(&search->queues) = job->queue;
}

void remedy_find(const struct cluster *cluster, const struct live_job *job, int64_t now,
                 const char *caveat, struct why *why)
{
    struct search search = {cluster, now, job->job, .why = why, .inside = job->reservation};
    text_set(&why->caveat, *caveat ? caveat : NULL);
    object_copy(&demand_schema, &search.job.demand, &job->job.demand);
    list_queues(&search, job);
    if (!would_start(&search))
        try_all(&search);
    object_free(&demand_schema, &search.job.demand);
    VEC_FREE(&search.queues);
    VEC_FREE(&search.sizes);
    while (why->remedies.count > MOST_REMEDIES)
        object_free(&remedy_schema, &why->remedies.items[--why->remedies.count]);
}

#include "sched/why.h"

#include "base/units.h"
#include "sched/line.h"
#include "sched/pass.h"
#include "sched/policy.h"
#include "sched/survey.h"

enum { SHOWN_AHEAD = 5, MOST_REMEDIES = 3, MOST_GROUPS_TRIED = 4 };

struct search {
    const struct cluster *cluster;
    int64_t now;
    struct shape key; /* with a demand of its own, which each attempt changes and puts back */
    struct why *why;
    struct {
        VEC_FIELDS(double);
    } sizes; /* of the remedies: the share of the request that each gives up */
};

/* A number in the request that could be lowered. */
struct knob {
    int64_t *value;
    const char *resource;
    const char *phrase; /* what follows the number */
    enum resource_type type;
    int64_t step;
};

static bool would_start(const struct search *search)
{
    struct shape like = search->key;
    struct demand *demand = &like.demand;
    struct error contradiction;
    struct plan plan = {0};
    if (demand->chunks.items[0].count)
        demand->min_nodes = MIN_OF(demand->min_nodes, demand->chunks.items[0].count);
    struct shape *shape =
        demand_check(demand, &contradiction) ? shape_new(search->cluster, &like) : NULL;
    bool starts = shape && plan_now(search->cluster, shape, search->now, &plan);
    placement_free(&plan.placement);
    shape_free(shape);
    return starts;
}

static void offer(struct search *search, double size, struct remedy remedy)
{
    size_t at = 0;
    while (at < search->sizes.count && search->sizes.items[at] <= size)
        at++;
    *VEC_INSERT(&search->sizes, at) = size;
    *VEC_INSERT(&search->why->remedies, at) = remedy;
}

/* Finds the highest value that starts, in whole steps. */
static void turn(struct search *search, struct knob knob)
{
    int64_t asked = *knob.value;
    int64_t works = 0;
    int64_t fails = (MIN_OF(asked, MOST_MEM) + knob.step - 1) / knob.step;
    while (fails - works > 1) {
        int64_t middle = works + (fails - works) / 2;
        *knob.value = middle * knob.step;
        *(would_start(search) ? &works : &fails) = middle;
    }
    *knob.value = asked;
    if (works == 0)
        return;
    struct buf text = {0};
    resource_format_amount(knob.type, works * knob.step, &text);
    char *value = buf_take(&text);
    offer(search, 1 - (double)(works * knob.step) / (double)asked,
          (struct remedy){text_copy(knob.resource), value,
                          text_format("ask for %s=%s%s", knob.resource, value, knob.phrase)});
}

static void offer_to_drop(struct search *search, const char *resource, const char *text)
{
    if (would_start(search))
        offer(search, 1,
              (struct remedy){text_copy(resource), NULL, text_format("%s%s", text, resource)});
}

static void try_resources(struct search *search, struct resources *list, const char *phrase)
{
    for (size_t i = 0; i < list->count; i++) {
        struct resource resource = list->items[i];
        size_t before = search->sizes.count;
        if (resource_type_is_number(resource.type))
            turn(search, (struct knob){&list->items[i].amount, resource.name, phrase, resource.type,
                                       resource.type == RESOURCE_SIZE ? MIB : 1});
        VEC_REMOVE(list, i);
        if (search->sizes.count == before)
            offer_to_drop(search, resource.name, "do without ");
        *VEC_INSERT(list, i) = resource;
    }
}

static void try_amounts(struct search *search)
{
    struct demand *demand = &search->key.demand;
    if (!search->key.min_duration) {
        int64_t planned = search->key.duration;
        search->key.duration = MIN_OF(planned, MOST_SECONDS);
        turn(search, (struct knob){&search->key.duration, "walltime", "", RESOURCE_DURATION, 60});
        search->key.duration = planned;
    }
    if (demand->chunks.items[0].count == 0)
        turn(search, (struct knob){&demand->min_nodes, "nodes", "", RESOURCE_LONG, 1});
    turn(search, (struct knob){&demand->mem_per_node, "mem", " on each node", RESOURCE_SIZE, MIB});
    turn(search, (struct knob){&demand->mem_per_cpu, "mem", " for each CPU", RESOURCE_SIZE, MIB});
    for (size_t i = 0; i < demand->chunks.count && i < MOST_GROUPS_TRIED; i++) {
        struct chunk *chunk = &demand->chunks.items[i];
        const char *each = demand_chunks(demand) > 1 ? " in each chunk or task" : "";
        turn(search, (struct knob){&chunk->count, "chunks", " (tasks)", RESOURCE_LONG, 1});
        turn(search, (struct knob){&chunk->cpus, "ncpus", each, RESOURCE_LONG, 1});
        turn(search, (struct knob){&chunk->mem, "mem", each, RESOURCE_SIZE, MIB});
        try_resources(search, &chunk->resources, each);
    }
    try_resources(search, &demand->node_resources, " on each node");
    try_resources(search, &demand->resources, "");
}

static void try_placements(struct search *search)
{
    static const struct {
        const char *attribute;
        const char *text;
    } conditions[] = {
        {"exclusive", "share nodes: do without "},
        {"all_mem", "ask for an amount of memory, in place of "},
        {"constraint", "do without the "},
        {"group", "take any nodes: do without the "},
        {"required_hosts", "take any nodes: do without the "},
        {"excluded_hosts", "take any nodes: do without the "},
        {"max_nodes", "spread over more nodes: do without "},
    };
    struct demand *demand = &search->key.demand;
    const struct demand asked = *demand;
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        const struct attr *attr = schema_find(&demand_schema, conditions[i].attribute);
        if (attr_is_initial(attr, demand))
            continue;
        attr_init(attr, demand);
        offer_to_drop(search, attr->name, conditions[i].text);
        *demand = asked;
    }
    char *host = demand->chunks.items[0].host;
    demand->chunks.items[0].host = NULL;
    if (host)
        offer_to_drop(search, "host", "take any node: do without the ");
    demand->chunks.items[0].host = host;
}

static void find_remedies(const struct cluster *cluster, const struct shape *shape, int64_t now,
                          struct why *why)
{
    struct search search = {cluster, now, *shape, why};
    object_copy(&demand_schema, &search.key.demand, &shape->demand);
    if (!would_start(&search)) {
        try_amounts(&search);
        try_placements(&search);
    }
    object_free(&demand_schema, &search.key.demand);
    VEC_FREE(&search.sizes);
    while (why->remedies.count > MOST_REMEDIES)
        object_free(&remedy_schema, &why->remedies.items[--why->remedies.count]);
}

static void count_ahead(struct cluster *cluster, const struct rank *rank, struct why *why)
{
    struct {
        VEC_FIELDS(const struct live_job *);
    } first = {0};
    for (const struct live_job *front = line_seek(cluster, NULL);
         front && rank_compare(&front->rank, rank) < 0; front = line_next_shape(front)) {
        if (!plan_is_possible(cluster, front->shape))
            continue;
        for (const struct tree_link *link = &front->in_shape; link; link = tree_next(link)) {
            const struct live_job *other = CONTAINER_OF(link, struct live_job, in_shape);
            size_t at = first.count;
            if (rank_compare(&other->rank, rank) >= 0)
                break;
            why->ahead++;
            while (at > 0 && rank_compare(&other->rank, &first.items[at - 1]->rank) < 0)
                at--;
            *VEC_INSERT(&first, at) = other;
            first.count = MIN_OF(first.count, SHOWN_AHEAD);
        }
    }
    VEC_EACH (other, &first)
        *VEC_ADD(&why->first_ahead) = (*other)->job.id;
    VEC_FREE(&first);
}

static void work_out(struct cluster *cluster, const struct shape *shape, const struct rank *rank,
                     int64_t now, struct why *why)
{
    int64_t shortest = shape->min_duration ? shape->min_duration : shape->duration;
    struct trial trial = {cluster, shape, shape->queues.items[0], VIEW_CALENDAR,
                          .end = now + shortest};
    why->never = true;
    VEC_EACH (queue, &shape->queues)
        why->never =
            why->never && !place_would_fit(&(struct trial){cluster, shape, *queue, VIEW_WHOLE});
    if (!why->never)
        count_ahead(cluster, rank, why);
    pass_book_ahead(cluster, rank, now);
    survey(&trial, why);
    /* With no backfill, nothing gets past a job that is ahead. */
    if (pass_depth(&cluster->settings) || why->ahead == 0)
        find_remedies(cluster, shape, now, why);
    calendar_drop_bookings(&cluster->calendar);
}

/* A job that is not ready is judged as if it were, so that it learns of a hopeless request now. */
void why_work_out(struct cluster *cluster, const struct live_job *job, int64_t now, struct why *why)
{
    if (job->shape) {
        work_out(cluster, job->shape, &job->rank, now, why);
        return;
    }
    if (job->queue->queue.queue_type == QUEUE_ROUTE)
        return;
    int64_t until;
    struct rank rank = policy_rank(cluster, job, now, &until);
    struct shape key = line_key(cluster, job, true);
    struct shape *shape = shape_new(cluster, &key);
    if (shape)
        work_out(cluster, shape, &rank, now, why);
    shape_free(shape);
    VEC_FREE(&key.queues);
}

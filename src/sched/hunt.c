#include "sched/hunt.h"

#include <stdlib.h>
#include <string.h>

#include "sched/budget.h"
#include "sched/reserved_room.h"
#include "sched/soft.h"

static void find_pool_gaps(struct hunt *hunt, struct stock *pool, const struct job_rules *rules)
{
    if (rules->resources_available.count == 0 || hunt->trial.shape->intrudes)
        return;
    VEC_EACH (total, &hunt->trial.shape->totals)
        stock_level(pool, total->resource);
    VEC_EACH (total, &hunt->trial.shape->totals) {
        int64_t lacking = total->quantity - room_in(&hunt->trial, pool, total->resource);
        if (total->quantity && lacking > 0)
            *VEC_ADD(&hunt->gaps) = (struct gap){stock_level(pool, total->resource), NULL, pool,
                                                 total->resource, lacking};
    }
}

/* Returns the traits that the job would have once it ran, so that it cannot preempt in a circle. */
static unsigned find_limit_gaps(struct hunt *hunt)
{
    const struct budget *budget = shape_budget(hunt->trial.shape, hunt->trial.queue);
    struct ask ask = {hunt->totals, hunt->trial.duration, hunt->trial.end, budget};
    unsigned traits = 0;
    for (size_t i = 0; budget && i < budget->count; i++) {
        struct limit *limit = budget->items[i];
        int64_t need = limit_need(limit, &ask);
        int64_t lacking = need - level_room(&limit->level, limit->soft ? 0 : ask.end);
        if (lacking <= 0)
            continue;
        traits |= limit->soft;
        if (limit->soft || need == 0)
            continue;
        *VEC_ADD(&hunt->gaps) = (struct gap){&limit->level, limit, .lacking = lacking};
        hunt->by_distance |= limit->is_of_account;
    }
    return traits;
}

void hunt_begin(struct hunt *hunt)
{
    struct cluster *cluster = hunt->cluster;
    struct live_queue *queue = (struct live_queue *)hunt->trial.queue;
    const struct shape *shape = hunt->trial.shape;
    find_pool_gaps(hunt, &queue->pool, &queue->queue.rules);
    find_pool_gaps(hunt, &cluster->pool, &cluster->settings.rules);
    hunt->standing = standing_of(cluster, queue, shape->grade, find_limit_gaps(hunt));
    hunt->targets = shape->targets.count ? &shape->targets : &queue->queue.preempt_targets;
    hunt->heeds_soft = standing_heeds_soft_limits(cluster);
    if (hunt->heeds_soft)
        soft_mark(cluster);
}

void hunt_end(struct hunt *hunt)
{
    VEC_FREE(&hunt->gaps);
}

static bool asks_for(const struct cluster *cluster, const struct job *job, const char *pair)
{
    const char *equals = strchr(pair, '=');
    if (!equals)
        return false;
    char *name = mem_copy(pair, (size_t)(equals - pair));
    const struct resource_def *def = resource_def_named(&cluster->resources, name);
    const struct resource *asked = demand_find(&job->demand, name);
    struct resource value = {0};
    struct error never_matches;
    bool same = def && resource_parse(def, equals + 1, &value, &never_matches) &&
                (resource_type_is_number(def->type) ? job_amount(job, name) == value.amount
                                                    : asked && resource_satisfies(asked, &value));
    object_free(&resource_schema, &value);
    free(name);
    return same;
}

static bool is_target(const struct hunt *hunt, const struct job *job)
{
    VEC_EACH (target, hunt->targets) {
        const char *pair = text_after(*target, "Resource_List.");
        if (pair ? asks_for(hunt->cluster, job, pair)
                 : text_equal(text_after(*target, "queue="), job->queue))
            return true;
    }
    return false;
}

/* A victim that would come back above the urgent job would only preempt it in turn. */
static bool is_beneath(const struct hunt *hunt, const struct lodger *lodger, int64_t *worth)
{
    const struct live_job *job = lodger->job;
    struct standing standing = {lodger->exposure.worth, lodger->exposure.grade};
    if (hunt->heeds_soft && job->traits) {
        standing = standing_of(hunt->cluster, job->queue, job->grade, job->traits);
        if (standing_preempts(standing_of(hunt->cluster, job->queue, job->grade, job->traits_after),
                              hunt->standing))
            return false;
    }
    *worth = standing.worth;
    return standing_preempts(hunt->standing, standing) &&
           (!hunt->targets->count || is_target(hunt, &job->job));
}

static void intrude(enum method wish, const struct exposure *exposure, struct prospect *prospect)
{
    enum method method = exposure->permitted & 1U << wish ? wish : METHOD_SHARE;
    if (!exposure->is_ending)
        method = MAX_OF(method, exposure->restraint);
    *prospect = (struct prospect){.top = method_strength(method)};
    prospect->method[prospect->top] = (unsigned char)method;
}

/* Whether a reservation that starts in that period needs the part's CPUs. */
static bool is_wanted(const struct hunt *hunt, const struct part *part, struct period extra)
{
    const struct stock *stock = &cluster_node(hunt->cluster, part->node)->stock;
    struct trial trial = hunt->trial;
    struct period next;
    trial.end = extra.end;
    VEC_EACH (holding, &stock->holdings) {
        if (!reserved_period(&(*holding)->of->reservation, extra.start, &next) ||
            next.start < extra.start || next.start >= extra.end)
            continue;
        trial.sweep = &(struct sweep){.time = next.start};
        if (reserved_room(&trial, stock, RESOURCE_CPUS, UNLIMITED) < spans_size(&part->slots))
            return true;
    }
    return false;
}

/* A run whose clock stops ends later, by as long as the urgent job lasts. */
static bool may_be_delayed(const struct hunt *hunt, const struct live_job *job)
{
    int64_t limit = reserved_job_limit(job, hunt->now);
    struct period extra = {limit, limit + MIN_OF(hunt->trial.duration, FOREVER)};
    VEC_EACH (part, &job->job.run.parts)
        if (limit < FOREVER && !part->released && is_wanted(hunt, part, extra))
            return false;
    return true;
}

static void heed_reservations(const struct hunt *hunt, const struct lodger *lodger,
                              struct prospect *prospect)
{
    unsigned char *method = prospect->method;
    bool lowers = method[LENDS] == METHOD_LOWER;
    if ((!lowers && !method[PAUSES]) || may_be_delayed(hunt, lodger->job))
        return;
    method[PAUSES] = METHOD_NONE;
    if (lowers)
        method[LENDS] = METHOD_NONE;
}

bool hunt_prospect(const struct hunt *hunt, const struct lodger *lodger, struct prospect *prospect)
{
    const struct exposure *exposure = &lodger->exposure;
    if (exposure->cpus == 0)
        return false;
    if (hunt->trial.shape->intrudes) {
        intrude(hunt->trial.shape->intrudes, exposure, prospect);
        return true;
    }
    /* Anyone may count on a run that is ending. */
    prospect->worth = 0;
    if (!exposure->is_ending && !is_beneath(hunt, lodger, &prospect->worth))
        return false;
    memcpy(prospect->method, exposure->method, sizeof prospect->method);
    if (hunt->cluster->reservations->count)
        heed_reservations(hunt, lodger, prospect);
    prospect->top = exposure->is_ending || exposure->has_notice ? LEAVES : hunt->cap;
    while (prospect->top > SPARED && !prospect->method[prospect->top])
        prospect->top--;
    return prospect->top != SPARED;
}

/* From a half, for a run that is about to end, to 1 for one that may take all its notice. */
static double slowness(const struct hunt *hunt, const struct lodger *lodger)
{
    int64_t notice = hunt->cluster->timeouts[METHOD_GRACEFUL];
    int64_t left = MIN_OF(MAX_OF(lodger->use->end - hunt->now, 0), notice);
    return (double)(notice + left) / (double)(2 * notice);
}

double hunt_cost(const struct hunt *hunt, const struct exposure *exposure, enum method method)
{
    static const double nuisance[METHODS] = {0, 0.01, 0.01, 0.02, 0.5, 0.5, 1, 1};
    static const double discount = 0.001;
    if (method_evicts(method) ? exposure->is_ending || exposure->has_notice
                              : method <= exposure->restraint)
        return discount * nuisance[method];
    if (method == METHOD_GRACEFUL)
        return nuisance[method] *
               slowness(hunt, CONTAINER_OF(exposure, const struct lodger, exposure));
    int64_t worked = MIN_OF(hunt->now, exposure->until) - exposure->since;
    return nuisance[method] + (method >= METHOD_REQUEUE ? (double)MAX_OF(worked, 0) : 0);
}

static bool has_released(const struct live_job *job)
{
    return job->job.run.yielding.obeyed == METHOD_SUSPEND;
}

static const struct strings *released_by(const struct hunt *hunt, const struct live_job *job)
{
    return job_is_suspended(&job->job)
               ? &job->job.run.yielding.released
               : &hunt->cluster->settings.restrict_res_to_release_on_suspend;
}

/* What it has released already helps only if it is being kept from this job. */
static struct release settle(const struct hunt *hunt, const struct level *level, int64_t amount,
                             bool by_suspension, bool already)
{
    if (by_suspension && already && hunt->trial.end <= level->kept_until)
        amount = 0;
    return (struct release){amount, by_suspension ? PAUSES : LEAVES};
}

struct release hunt_on_node(const struct hunt *hunt, struct live_node *node, size_t lodger,
                            size_t dimension)
{
    const struct lodger *own = &node->lodgers.items[lodger];
    if (dimension == RESOURCE_CPUS)
        return (struct release){own->cpus, LENDS};
    bool is_plain =
        !own->is_tangled && !hunt->cluster->settings.restrict_res_to_release_on_suspend.count;
    if (dimension == RESOURCE_MEM && is_plain)
        return (struct release){own->mem, LEAVES};
    int64_t resource = hunt->trial.shape->resource[dimension];
    if (is_plain)
        return (struct release){use_amount(own->use, resource), LEAVES};
    const char *name = cluster_resource_at(hunt->cluster, resource)->name;
    int64_t amount = dimension == RESOURCE_MEM
                         ? own->mem
                         : resources_get(&node->node.tenants.items[lodger].resources, name);
    return settle(hunt, stock_level(&node->stock, resource), MAX_OF(amount, 0),
                  strings_contain(released_by(hunt, own->job), name), has_released(own->job));
}

const struct use *hunt_pool_use(const struct gap *gap, const struct live_job *victim)
{
    VEC_EACH (use, &victim->pool_uses)
        if ((*use)->stock == gap->pool)
            return *use;
    return NULL;
}

struct release hunt_in_gap(const struct hunt *hunt, const struct gap *gap,
                           const struct live_job *victim)
{
    const struct strings *released = released_by(hunt, victim);
    if (gap->limit)
        return settle(hunt, gap->level, limit_held(gap->limit, victim),
                      limit_is_released(hunt->cluster, gap->limit, released), has_released(victim));
    const struct use *use = hunt_pool_use(gap, victim);
    if (!use)
        return (struct release){0};
    int64_t amount = use_amount(use, gap->resource);
    VEC_EACH (kept, &victim->pool_kept)
        amount += kept->resource == gap->resource ? kept->quantity : 0;
    return settle(hunt, gap->level, amount,
                  cluster_releases(hunt->cluster, released, gap->resource), has_released(victim));
}

#include "sched/victims.h"

#include <stdlib.h>

#include "sched/sparing.h"
#include "sched/tender.h"

/* A scene has at least the first of these to choose from, and past the last, no more than it needs.
 */
enum { FIRST_OFFERS = 8, FEW_CANDIDATES = 128, MANY_CANDIDATES = 1024 };

int64_t victims_loss(const struct job *job, enum method method, int64_t now)
{
    return method >= METHOD_REQUEUE ? job_amount(job, "ncpus") * run_elapsed(&job->run, now) : 0;
}

static void add_offers(struct scene *scene, struct tender *tender, size_t from, size_t to)
{
    offers_sort(&tender->nodes, from, to);
    offers_sort(&tender->holders, from, to);
    for (size_t i = from; i < to && i < tender->nodes.count; i++) {
        struct live_node *node = tender->nodes.items[i].node;
        scene_add_spot(scene, node);
        for (size_t lodger = 0; lodger < node->lodgers.count; lodger++)
            scene_add_candidate(scene, node, lodger);
    }
    for (size_t i = from; i < to && i < tender->holders.count; i++)
        scene_add_candidate(scene, tender->holders.items[i].node, tender->holders.items[i].lodger);
}

static bool set_scene(struct scene *scene, struct tender *tender)
{
    size_t offers = MAX_OF(tender->nodes.count, tender->holders.count);
    bool fitted = false;
    VEC_EACH (offer, &tender->nodes)
        if (offer->price == 0)
            scene_add_spot(scene, offer->node);
    for (size_t from = 0, to = FIRST_OFFERS;; from = to, to *= 2) {
        add_offers(scene, tender, from, to);
        bool fits = scene_fits(scene);
        if (to >= offers ||
            (fits && scene->candidates.count >= (fitted ? FEW_CANDIDATES : MANY_CANDIDATES)))
            return fits;
        fitted = fits;
    }
}

static int compare_victims(const void *a, const void *b)
{
    return compare_ints(((const struct victim *)a)->job, ((const struct victim *)b)->job);
}

static void write_claim(const struct scene *scene, struct claim *claim)
{
    const struct trial *trial = &scene->trial;
    claim->queue = text_copy(trial->queue->queue.name);
    claim->walltime = trial->duration < trial->shape->duration ? trial->duration : 0;
    VEC_EACH (share, &scene->placement)
        share_assign(trial->cluster, share, trial->shape, trial->end,
                     objects_add(&part_schema, &claim->parts));
    VEC_EACH (candidate, &scene->candidates) {
        const struct live_job *victim = (*candidate)->job;
        enum method method = (*candidate)->prospect.method[victim->supposed];
        if (victim->supposed == SPARED)
            continue;
        if (victim->exposure.is_ending && victim->supposed == LEAVES)
            method = METHOD_NONE;
        *VEC_ADD(&claim->victims) =
            (struct victim){victim->job.id, victim->job.run.number, method,
                            victims_loss(&victim->job, method, scene->hunt->now)};
    }
    if (claim->victims.items)
        qsort(claim->victims.items, claim->victims.count, sizeof(struct victim), compare_victims);
}

static bool try_scene(const struct hunt *hunt, struct tender *tender, struct claim *claim)
{
    struct scene scene;

    scene_open(&scene, hunt);
    bool fits = set_scene(&scene, tender);
    if (fits)
        sparing_choose(&scene);
    fits = fits && scene_place(&scene);
    if (fits)
        write_claim(&scene, claim);
    scene_close(&scene);
    return fits;
}

/* Tries the caps from `least` up to `cap`, as far as any victim has a method of their strength. */
static bool try_caps(struct hunt *hunt, enum strength least, enum strength cap, int64_t *next_worth,
                     struct claim *claim)
{
    struct tender tender = {0};
    hunt->cap = cap;
    bool may_do = tender_gather(hunt, &tender);
    bool found = false;
    for (hunt->cap = least; may_do && !found && hunt->cap < cap; hunt->cap++) {
        struct tender lighter = {0};
        if (tender.strengths >> hunt->cap & 1)
            found = tender_gather(hunt, &lighter) && try_scene(hunt, &lighter, claim);
        tender_free(&lighter);
    }
    hunt->cap = cap;
    found = found || (may_do && try_scene(hunt, &tender, claim));
    *next_worth = tender.next_worth;
    tender_free(&tender);
    return found;
}

/* Some victim's lightest. Beginning there spares a look at the cluster if all have one order. */
static enum strength likely_cap(const struct cluster *cluster)
{
    VEC_EACH (node, &cluster->nodes) {
        for (enum strength strength = LENDS; (*node)->lodgers.count && strength < STRENGTHS;
             strength++)
            if ((*node)->lodgers.items[0].exposure.method[strength])
                return strength;
    }
    return LEAVES;
}

static bool try_worths(struct hunt *hunt, struct claim *claim)
{
    enum strength likely = likely_cap(hunt->cluster);
    int64_t next = hunt->heeds_soft ? 1 : hunt->cluster->strata.items[0].worth;
    while ((hunt->cutoff = next))
        if (try_caps(hunt, LENDS, likely, &next, claim) ||
            (likely < LEAVES && try_caps(hunt, likely + 1, LEAVES, &next, claim)))
            return true;
    return false;
}

static bool is_over_a_whole_limit(const struct hunt *hunt)
{
    VEC_EACH (gap, &hunt->gaps)
        if (gap->limit && gap->lacking > gap->level->used + gap->level->kept)
            return true;
    return false;
}

static bool try_queues(struct hunt base, struct shape *shape, int64_t duration, struct claim *claim)
{
    bool found = false;
    for (size_t i = 0; !found && i < shape->queues.count; i++) {
        struct hunt hunt = base;
        hunt.trial = plan_trial(base.cluster, shape, shape->queues.items[i], base.now);
        hunt.trial.duration = duration;
        hunt.trial.end = base.now + duration;
        hunt_begin(&hunt);
        found = !is_over_a_whole_limit(&hunt) && try_worths(&hunt, claim);
        hunt_end(&hunt);
    }
    return found;
}

bool victims_choose(struct cluster *cluster, const struct live_job *job, struct shape *shape,
                    int64_t now, struct claim *claim)
{
    int64_t urgency = standing_urgency(cluster, job);
    if (shape->takes_no_victims || shape->inside || !strata_lie_below(cluster, urgency) ||
        shape->cpus > cluster->free_cpus + strata_cpus_below(cluster, urgency) ||
        !plan_is_possible(cluster, shape))
        return false;
    struct hunt base = {cluster, job, .now = now, .totals = plan_totals(cluster, shape)};
    return try_queues(base, shape, shape->duration, claim) ||
           (shape->min_duration && try_queues(base, shape, shape->min_duration, claim));
}

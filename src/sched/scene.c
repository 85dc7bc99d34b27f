#include "sched/scene.h"

#include <stdlib.h>

#include "sched/accounts.h"

void scene_open(struct scene *scene, const struct hunt *hunt)
{
    *scene = (struct scene){hunt, hunt->trial, ++hunt->cluster->scenes};
    scene->trial.only = &scene->nodes;
}

static bool has_one_group(const struct scene *scene)
{
    return scene->trial.shape->demand.chunks.count == 1;
}

static void count_spot(struct scene *scene, const struct spot *spot, int64_t sign)
{
    scene->holds += sign * spot->holds;
    scene->open_spots += sign * (spot->holds > 0);
    scene->broken += sign * (spot->holds < spot->placed);
}

static void measure(struct scene *scene, struct spot *spot)
{
    struct room room;
    struct obstacle why;
    count_spot(scene, spot, -1);
    spot->holds = 0;
    if (room_on(&scene->trial, spot->node, false, &room, &why))
        spot->holds = has_one_group(scene)
                          ? room_holds(&scene->trial, spot->node, &room, 0, 0, 1, &why)
                          : room.of[RESOURCE_CPUS];
    count_spot(scene, spot, 1);
    scene->work++;
}

struct spot *scene_add_spot(struct scene *scene, struct live_node *node)
{
    const struct shape *shape = scene->trial.shape;
    if (node->spot)
        return node->spot;
    /* Stakes point at levels, so there must be no more to add. */
    for (size_t i = 0; i < shape->dimensions; i++)
        stock_level(&node->stock, shape->resource[i]);
    node->spot = mem_alloc(1, sizeof *node->spot);
    *node->spot =
        (struct spot){node, scene->nodes.count, room_of_node(&scene->trial, node, RESOURCE_CPUS)};
    *VEC_ADD(&scene->nodes) = node;
    measure(scene, node->spot);
    return node->spot;
}

static void relieve(const struct stake *stake, int64_t sign)
{
    if (stake->use)
        calendar_suppose(stake->use, stake->resource, sign * stake->release.amount);
    else if (stake->level)
        stake->level->relief += sign * stake->release.amount;
}

static void suppose(struct candidate *candidate, enum strength strength)
{
    enum strength was = candidate->job->supposed;
    candidate->job->supposed = strength;
    VEC_EACH (stake, &candidate->stakes)
        if ((was >= stake->release.from) != (strength >= stake->release.from))
            relieve(stake, strength > was ? 1 : -1);
}

void scene_suppose(struct scene *scene, struct candidate *candidate, enum strength strength)
{
    const struct spot *last = NULL;
    if (candidate->job->supposed == strength)
        return;
    suppose(candidate, strength);
    VEC_EACH (stake, &candidate->stakes) {
        if (stake->spot && stake->spot != last)
            measure(scene, stake->spot);
        last = stake->spot;
    }
}

/* A run that stays beside the urgent job counts at the memory that it is using. */
static void add_burden(struct scene *scene, struct candidate *candidate,
                       const struct lodger *lodger, struct spot *spot)
{
    const unsigned char *method = candidate->prospect.method;
    struct stake stake = {{lodger->measured_mem, LEAVES},
                          stock_level(&spot->node->stock, RESOURCE_MEM),
                          .spot = spot};
    if (lodger->mem || !lodger->measured_mem || !(method[LENDS] || method[PAUSES]))
        return;
    *VEC_ADD(&candidate->stakes) = *VEC_ADD(&scene->burdens) = stake;
    relieve(&stake, -1);
}

/* Slots that may be shared are reckoned one by one, from `supposed`, and not as relief. */
static void add_node_stakes(struct scene *scene, struct candidate *candidate,
                            struct live_node *node, size_t index)
{
    const struct shape *shape = scene->trial.shape;
    const struct lodger *lodger = &node->lodgers.items[index];
    struct spot *spot = scene_add_spot(scene, node);
    for (size_t i = 0; i < shape->dimensions; i++) {
        struct stake stake = {hunt_on_node(scene->hunt, node, index, i),
                              .resource = shape->resource[i], .spot = spot};
        if (i != RESOURCE_CPUS || !lodger->is_tangled) {
            stake.level = stock_level(&node->stock, stake.resource);
            stake.use = lodger->use;
        }
        if (stake.release.amount)
            *VEC_ADD(&candidate->stakes) = stake;
    }
    add_burden(scene, candidate, lodger, spot);
}

static void add_stakes(struct scene *scene, struct candidate *candidate, struct live_node *found_on,
                       size_t found_at)
{
    const struct hunt *hunt = scene->hunt;
    const struct job *job = &candidate->job->job;
    add_node_stakes(scene, candidate, found_on, found_at);
    for (size_t i = 0; job->run.parts.count > 1 && i < job->run.parts.count; i++) {
        struct live_node *node = cluster_node(hunt->cluster, job->run.parts.items[i].node);
        if (node != found_on && !job->run.parts.items[i].released)
            add_node_stakes(scene, candidate, node, lodgers_find(node, job->id, job->run.number));
    }
    VEC_EACH (gap, &hunt->gaps) {
        struct stake stake = {hunt_in_gap(hunt, gap, candidate->job), gap->level,
                              gap->pool ? hunt_pool_use(gap, candidate->job) : NULL, gap->resource};
        if (stake.release.amount)
            *VEC_ADD(&candidate->stakes) = stake;
    }
}

/* A node that is away cannot say that it has obeyed. */
static bool is_reachable(const struct cluster *cluster, const struct job *job)
{
    VEC_EACH (part, &job->run.parts)
        if (!part->released && !cluster_node(cluster, part->node)->node.connected)
            return false;
    return true;
}

void scene_add_candidate(struct scene *scene, struct live_node *node, size_t lodger)
{
    const struct hunt *hunt = scene->hunt;
    const struct lodger *own = &node->lodgers.items[lodger];
    const struct exposure *exposure = &own->exposure;
    struct prospect prospect;
    if (!hunt_prospect(hunt, own, &prospect) || prospect.worth > hunt->cutoff ||
        own->job->hunted == scene->number)
        return;
    own->job->hunted = scene->number;
    bool is_here = own->job->job.run.parts.count == 1 && node->node.connected;
    if (!is_here && !hunt->trial.shape->intrudes && !is_reachable(hunt->cluster, &own->job->job))
        return;
    struct candidate *candidate = *VEC_ADD(&scene->candidates) = mem_alloc(1, sizeof *candidate);
    *candidate = (struct candidate){own->job, prospect, .spot = scene_add_spot(scene, node)->index};
    if (hunt->by_distance && !exposure->is_ending)
        candidate->distance = accounts_distance(hunt->cluster, hunt->job, own->job);
    for (enum strength strength = LENDS; strength <= prospect.top; strength++)
        candidate->cost[strength] =
            hunt_cost(hunt, exposure, prospect.method[strength]) * (double)exposure->cpus;
    candidate->rate =
        candidate->cost[prospect.top] / (double)MIN_OF(exposure->cpus, hunt->trial.shape->cpus);
    add_stakes(scene, candidate, node, lodger);
    scene_suppose(scene, candidate, prospect.top);
}

static bool may_fit(const struct scene *scene)
{
    const struct shape *shape = scene->trial.shape;
    struct obstacle why;
    return scene->holds >= (has_one_group(scene) ? demand_chunks(&shape->demand) : shape->cpus) &&
           scene->open_spots >= demand_nodes(&shape->demand) &&
           room_in_pools(&scene->trial, &why) &&
           !room_in_limits(&scene->trial, scene->hunt->totals);
}

static void mark_placed(struct scene *scene, bool is_placed)
{
    VEC_EACH (share, &scene->placement) {
        struct spot *spot = scene_add_spot(scene, share->node);
        count_spot(scene, spot, -1);
        spot->placed = is_placed ? share->placed : 0;
        count_spot(scene, spot, 1);
    }
}

bool scene_place(struct scene *scene)
{
    struct placement placement = {0};
    if (!may_fit(scene))
        return false;
    scene->work += (int64_t)scene->nodes.count;
    if (!place(&scene->trial, &placement))
        return false;
    mark_placed(scene, false);
    placement_free(&scene->placement);
    scene->placement = placement;
    mark_placed(scene, true);
    scene->placed_totals.count = 0;
    if (scene->trial.shape->budgets.count)
        placement_totals(&placement, scene->trial.shape, &scene->placed_totals);
    return true;
}

bool scene_fits(struct scene *scene)
{
    bool stands = scene->placement.count && !scene->broken && has_one_group(scene) &&
                  !scene->trial.shape->has_first_need && !scene->trial.shape->demand.gpus;
    if (stands && may_fit(scene) && !room_in_limits(&scene->trial, &scene->placed_totals))
        return true;
    return scene_place(scene);
}

void scene_close(struct scene *scene)
{
    VEC_EACH (candidate, &scene->candidates) {
        suppose(*candidate, SPARED);
        VEC_FREE(&(*candidate)->stakes);
        free(*candidate);
    }
    VEC_EACH (burden, &scene->burdens)
        relieve(burden, 1);
    VEC_EACH (node, &scene->nodes) {
        free((*node)->spot);
        (*node)->spot = NULL;
    }
    placement_free(&scene->placement);
    VEC_FREE(&scene->placed_totals);
    VEC_FREE(&scene->candidates);
    VEC_FREE(&scene->burdens);
    VEC_FREE(&scene->nodes);
}

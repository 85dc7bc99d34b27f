#include "sched/survey.h"

#include <inttypes.h>

#include "sched/reserved_room.h"

/* A node is tested as if it were empty and up, then as it is, then with what is booked, and then
 * with what is reserved. */
enum stage { STAGE_SIZE, STAGE_NOW, STAGE_BOOKED, STAGE_RESERVED };

struct finding {
    enum stage stage;
    struct obstacle obstacle; /* `have` is the most of any of these nodes */
    int64_t nodes;
    bool is_maintenance;
};

struct findings {
    VEC_FIELDS(struct finding);
};

static const struct {
    const char *cause;
    const char *of_one;
    const char *of_many;
} wording[] = {
    [OBSTACLE_OTHER_QUEUE] = {"other_queue", "is not in its queue", "are not in its queue"},
    [OBSTACLE_EXCLUDED] = {"excluded", "is excluded by the job", "are excluded by the job"},
    [OBSTACLE_OUTSIDE] = {"other_reservation", "is not in its reservation",
                          "are not in its reservation"},
    [OBSTACLE_OTHER_HOST] = {"other_host", "is not the host named", "are not the host named"},
    [OBSTACLE_CONSTRAINT] = {"features", "lacks the features", "lack the features"},
    [OBSTACLE_MISMATCH] = {"mismatch", "does not match its", "do not match its"},
    [OBSTACLE_DOWN] = {"down", "is down", "are down"},
    [OBSTACLE_OFFLINE] = {"offline", "is offline", "are offline"},
    [OBSTACLE_SHARED] = {"shared", "is not empty", "are not empty"},
    [OBSTACLE_SHORT] = {"busy", "lacks", "lack"},
    [OBSTACLE_KEPT] = {"kept_for_gpus", "keeps", "keep"},
    [OBSTACLE_GPU_TYPE] = {"gpu_type_limit", "has GPUs of a type whose limit it would pass",
                           "have GPUs of a type whose limit it would pass"},
};

/* How many of a group's chunks must share a node. */
static int64_t together(const struct demand *demand, size_t group)
{
    int64_t count = demand->chunks.items[group].count;
    bool forced = demand->max_nodes && count;
    return forced ? (count + demand->max_nodes - 1) / demand->max_nodes : 1;
}

static int64_t test(const struct trial *trial, const struct live_node *node, size_t group,
                    struct obstacle *why)
{
    const struct shape *shape = trial->shape;
    int64_t wanted = together(&shape->demand, group);
    struct room room;
    *why = (struct obstacle){OBSTACLE_NONE};
    if (!room_on(trial, node, group == 0 && demand_nodes(&shape->demand) == 1, &room, why))
        return 0;
    return room_holds(trial, node, &room, group, 0, wanted, why);
}

/* The first group of which the nodes cannot hold enough, even with no other group there. */
static size_t hardest_group(const struct trial *trial)
{
    const struct chunks *chunks = &trial->shape->demand.chunks;
    for (size_t group = 0; chunks->count > 1 && group < chunks->count; group++) {
        struct obstacle why;
        int64_t held = 0;
        VEC_EACH (node, &trial->cluster->nodes)
            held += test(trial, *node, group, &why);
        if (held < chunks->items[group].count)
            return group;
    }
    return 0;
}

static struct finding examine(const struct trial *trial, const struct live_node *node, size_t group)
{
    struct trial stages[] = {*trial, *trial, *trial, *trial};
    struct finding finding = {.nodes = 1};
    stages[STAGE_SIZE].view = VIEW_WHOLE;
    stages[STAGE_NOW].end = 0;
    stages[STAGE_NOW].past_reservations = stages[STAGE_BOOKED].past_reservations = true;
    for (size_t stage = 0; stage < COUNT_OF(stages) && !finding.obstacle.kind; stage++) {
        test(&stages[stage], node, group, &finding.obstacle);
        finding.stage = (enum stage)stage;
    }
    if (finding.stage == STAGE_BOOKED && finding.obstacle.kind)
        finding.obstacle = (struct obstacle){OBSTACLE_SHORT};
    if (finding.stage == STAGE_RESERVED && finding.obstacle.kind) {
        const struct reservation *other = reserved_in_the_way(
            &node->stock, shape_reservation(trial->shape), reserved_trial_period(trial));
        finding.obstacle = (struct obstacle){OBSTACLE_SHORT};
        finding.is_maintenance = other && other->maintenance;
    }
    return finding;
}

static void note(struct findings *findings, const struct finding *found)
{
    VEC_EACH (old, findings) {
        if (old->stage == found->stage && old->is_maintenance == found->is_maintenance &&
            old->obstacle.kind == found->obstacle.kind &&
            old->obstacle.index == found->obstacle.index &&
            text_equal(old->obstacle.resource, found->obstacle.resource)) {
            old->nodes++;
            old->obstacle.have = MAX_OF(old->obstacle.have, found->obstacle.have);
            return;
        }
    }
    *VEC_ADD(findings) = *found;
}

static void describe(const struct cluster *cluster, const struct finding *finding,
                     struct blockage *blockage)
{
    const struct obstacle *obstacle = &finding->obstacle;
    const char *cause = wording[obstacle->kind].cause;
    bool one = finding->nodes == 1;
    struct buf text = {0};
    blockage->nodes = finding->nodes;
    blockage->resource = text_copy(obstacle->resource);
    buf_printf(&text, "%" PRId64 " %s ", finding->nodes, one ? "node" : "nodes");
    if (finding->stage == STAGE_BOOKED) {
        cause = "kept";
        buf_printf(&text, "%s kept for a job ahead of it", one ? "is" : "are");
    } else if (finding->stage == STAGE_RESERVED) {
        cause = finding->is_maintenance ? "maintenance" : "reserved";
        buf_printf(&text, "%s reserved%s", one ? "is" : "are",
                   finding->is_maintenance ? " for maintenance" : "");
    } else {
        buf_add_text(&text, one ? wording[obstacle->kind].of_one : wording[obstacle->kind].of_many);
    }
    if (obstacle->resource)
        buf_printf(&text, " %s", obstacle->resource);
    if (obstacle->kind == OBSTACLE_SHORT && finding->stage < STAGE_BOOKED) {
        const struct resource_def *def = cluster_resource_at(cluster, obstacle->index);
        cause = finding->stage == STAGE_SIZE ? "too_small" : cause;
        blockage->resource = text_copy(def->name);
        buf_printf(&text, " %s: the most %s is ", def->name,
                   finding->stage == STAGE_SIZE ? "that any has" : "free");
        resource_format_amount(def->type, obstacle->have, &text);
    }
    if (obstacle->kind == OBSTACLE_KEPT) {
        const struct resource_def *def = cluster_resource_at(cluster, obstacle->index);
        blockage->resource = text_copy(def->name);
        buf_printf(&text, " %s for idle GPUs: the most that is left for it is ", def->name);
        resource_format_amount(def->type, obstacle->have, &text);
    }
    blockage->cause = text_copy(cause);
    blockage->text = buf_take(&text);
}

void survey(const struct trial *trial, struct why *why)
{
    struct findings findings = {0};
    size_t group = hardest_group(trial);
    VEC_EACH (node, &trial->cluster->nodes) {
        room_fetch_ahead(&trial->cluster->nodes, (size_t)(node - trial->cluster->nodes.items));
        struct finding finding = examine(trial, *node, group);
        if (finding.obstacle.kind)
            note(&findings, &finding);
        else
            why->fitting_nodes++;
    }
    VEC_EACH (finding, &findings) {
        size_t at = 0;
        while (at < why->blockages.count && why->blockages.items[at].nodes >= finding->nodes)
            at++;
        describe(trial->cluster, finding, VEC_INSERT(&why->blockages, at));
    }
    VEC_FREE(&findings);
}

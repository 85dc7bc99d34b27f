#include "sched/reserved_place.h"

#include "base/hostlist.h"
#include "sched/place.h"
#include "sched/reserved_room.h"

static void add_parts(const struct trial *trial, const struct placement *shares,
                      struct reserved_parts *parts)
{
    VEC_EACH (share, shares) {
        struct amounts amounts = {0};
        struct part part;
        object_init(&part_schema, &part);
        share_part(trial->cluster, share, trial->shape, &part);
        share_amounts(share, trial->shape, &amounts);
        *VEC_ADD(parts) =
            (struct reserved_part){part.node, part.chunks, amounts.items[RESOURCE_CPUS].quantity,
                                   part.mem, part.resources};
        VEC_FREE(&amounts);
    }
}

/* Appends the parts, unless that is NULL. The trial needs only its cluster, its view and what it is
 * reserving. */
static bool find_parts(struct trial trial, const struct demand *demand,
                       struct reserved_parts *parts)
{
    static const struct live_queue no_queue = {{.name = (char *)""}, {.unset = UNLIMITED}};
    const struct reservation *reservation = trial.reserving;
    const struct live_queue *partition =
        reservation->partition ? cluster_queue(trial.cluster, reservation->partition) : NULL;
    struct shape *shape = shape_new(trial.cluster, &(struct shape){*demand});
    struct placement shares = {0};
    trial.shape = shape;
    trial.queue = partition ? partition : &no_queue;
    trial.past_limits = true;
    trial.any_queue = reservation->any_node;
    bool fits = shape && place(&trial, &shares);
    if (parts)
        add_parts(&trial, &shares, parts);
    placement_free(&shares);
    shape_free(shape);
    return fits;
}

static void free_parts(struct reserved_parts *parts)
{
    VEC_EACH (part, parts)
        object_free(&reserved_part_schema, part);
    VEC_FREE(parts);
}

static bool fits_in_view(const struct cluster *cluster, const struct reservation *reservation,
                         enum view view)
{
    struct trial trial = {cluster, .view = view, .reserving = reservation};
    return find_parts(trial, &reservation->demand, NULL);
}

static bool refuse(const struct cluster *cluster, const struct reservation *reservation,
                   struct error *err)
{
    bool nodes_are_up = fits_in_view(cluster, reservation, VIEW_EMPTY);
    if (!nodes_are_up && !fits_in_view(cluster, reservation, VIEW_WHOLE))
        return FAIL_ABOUT(err, ERR_NO_ROOM, "size",
                          "the nodes that it may use could not hold it even if they were all "
                          "free: ask for less");
    if (!nodes_are_up)
        return FAIL_ABOUT(err, ERR_NO_ROOM, "down",
                          "it needs nodes that are down or offline: ask for less, or try later");
    return FAIL(err, ERR_NO_ROOM,
                "running jobs or other reservations have what it needs %s: choose another time, or "
                "ask for less",
                reservation->later.count ? "during one of its occurrences" : "at that time");
}

bool reserved_pool_fits(const struct cluster *cluster, const struct reservation *reservation,
                        struct error *err)
{
    struct amounts amounts = {0};
    bool ok = true;
    reserved_pool_amounts(cluster, &reservation->demand, &amounts);
    VEC_EACH (amount, &amounts)
        ok = ok && (reserved_room_for(cluster, reservation, &cluster->pool, amount->resource,
                                      false) >= amount->quantity ||
                    FAIL(err, ERR_NO_ROOM,
                         "too little %s is free at that time: choose another, or ask for less",
                         cluster_resource_at(cluster, amount->resource)->name));
    VEC_FREE(&amounts);
    return ok;
}

static bool place_afresh(const struct cluster *cluster, struct reservation *reservation)
{
    struct trial trial = {cluster, .view = VIEW_RESERVING, .reserving = reservation};
    struct reserved_parts parts = {0};
    trial.only_held = reservation->parts.count;
    bool fits = trial.only_held && find_parts(trial, &reservation->demand, &parts);
    trial.only_held = false;
    if (!fits && !find_parts(trial, &reservation->demand, &parts))
        return false;
    free_parts(&reservation->parts);
    reservation->parts = parts;
    return true;
}

bool reserved_place(const struct cluster *cluster, struct reservation *reservation,
                    struct error *err)
{
    return reserved_pool_fits(cluster, reservation, err) &&
           (place_afresh(cluster, reservation) || refuse(cluster, reservation, err));
}

bool reserved_part_fits(const struct cluster *cluster, const struct reservation *reservation,
                        const struct reserved_part *part, bool past_maintenance)
{
    const struct live_node *node = cluster_node(cluster, part->node);
    struct amounts amounts = {0};
    bool fits = node;
    reserved_part_amounts(cluster, part, &amounts);
    VEC_EACH (amount, &amounts)
        fits = fits && (!amount->quantity ||
                        reserved_room_for(cluster, reservation, &node->stock, amount->resource,
                                          past_maintenance) >= amount->quantity);
    VEC_FREE(&amounts);
    return fits;
}

/* ---- Replacing lost parts ---- */

/* Whether the demand names the part's node, so that no other can stand in for it. */
static bool reserved_part_is_pinned(const struct demand *demand, const struct reserved_part *part)
{
    for (size_t group = 0; group < part->chunks.count; group++)
        if (part->chunks.items[group] && demand->chunks.items[group].host)
            return true;
    return strings_contain(&demand->required_hosts, part->node);
}

/* The nodes that stand in must be in the same group as those that stay. */
static void keep_group(const struct cluster *cluster, const struct reservation *reservation,
                       struct demand *demand)
{
    VEC_EACH (part, &reservation->parts) {
        const struct live_node *node = part->lost ? NULL : cluster_node(cluster, part->node);
        const struct resource *value =
            node && demand->group ? resources_find(&node->node.resources_available, demand->group)
                                  : NULL;
        struct resource copy;
        if (!value)
            continue;
        object_copy(&resource_schema, &copy, value);
        resources_put(&demand->node_resources, copy);
        text_set(&demand->group, NULL);
    }
}

/* The chunks of some parts, for other nodes. `groups` gets the number that each had before. */
static void narrow(const struct reservation *reservation, const struct ints *which,
                   struct demand *demand, struct ints *groups)
{
    int64_t staying = (int64_t)(reservation->parts.count - which->count);
    for (size_t group = demand->chunks.count; group-- > 0;) {
        struct chunk *chunk = &demand->chunks.items[group];
        chunk->count = 0;
        VEC_EACH (at, which) {
            const struct ints *counts = &reservation->parts.items[*at].chunks;
            chunk->count += group < counts->count ? counts->items[group] : 0;
        }
        if (chunk->count) {
            *VEC_INSERT(groups, 0) = (int64_t)group;
        } else {
            object_free(&chunk_schema, chunk);
            VEC_REMOVE(&demand->chunks, group);
        }
    }
    demand->min_nodes = demand->min_nodes ? (int64_t)which->count : 0;
    demand->max_nodes = demand->max_nodes ? demand->max_nodes - staying : 0;
    strings_free(&demand->required_hosts);
    VEC_EACH (part, &reservation->parts)
        strings_add(&demand->excluded_hosts, part->node);
    hostlist_sort_unique(&demand->excluded_hosts);
}

static void renumber(struct reserved_part *part, const struct ints *groups, size_t count)
{
    struct ints chunks = {0};
    size_t next = 0;
    VEC_EACH (group, groups) {
        while (chunks.count < (size_t)*group)
            VEC_ADD(&chunks);
        *VEC_ADD(&chunks) = next < part->chunks.count ? part->chunks.items[next++] : 0;
    }
    while (chunks.count < count)
        VEC_ADD(&chunks);
    VEC_FREE(&part->chunks);
    part->chunks = chunks;
}

/* `which` has indices of parts, rising. */
static bool replace(const struct cluster *cluster, struct reservation *reservation,
                    const struct ints *which)
{
    struct trial trial = {cluster, .view = VIEW_RESERVING, .reserving = reservation};
    struct reserved_parts *parts = &reservation->parts;
    struct ints groups = {0};
    struct demand demand;
    size_t before = parts->count;
    object_copy(&demand_schema, &demand, &reservation->demand);
    narrow(reservation, which, &demand, &groups);
    keep_group(cluster, reservation, &demand);
    bool found = find_parts(trial, &demand, parts);
    for (size_t i = before; i < parts->count; i++)
        renumber(&parts->items[i], &groups, reservation->demand.chunks.count);
    for (size_t i = which->count; found && i-- > 0;) {
        object_free(&reserved_part_schema, &parts->items[which->items[i]]);
        VEC_REMOVE(parts, (size_t)which->items[i]);
    }
    object_free(&demand_schema, &demand);
    VEC_FREE(&groups);
    return found;
}

static struct ints movable_lost(const struct reservation *reservation, size_t most)
{
    struct ints which = {0};
    VEC_EACH (part, &reservation->parts)
        if (part->lost && which.count < most &&
            !reserved_part_is_pinned(&reservation->demand, part))
            *VEC_ADD(&which) = part - reservation->parts.items;
    return which;
}

/* All at once if it can be, and otherwise half as many at a time. The last resort is a new layout,
 * which may put more on the nodes that it has. */
bool reserved_mend(const struct cluster *cluster, struct reservation *reservation, int64_t *work)
{
    bool changed = false;
    for (size_t most = reservation->parts.count; most;) {
        struct ints which = movable_lost(reservation, most);
        if (which.count == 0)
            return changed;
        *work += (int64_t)cluster->nodes.count;
        if (replace(cluster, reservation, &which))
            changed = true;
        else
            most = which.count / 2;
        VEC_FREE(&which);
    }
    *work += 2 * (int64_t)cluster->nodes.count;
    return (reservation->state == RESERVATION_WAITING && place_afresh(cluster, reservation)) ||
           changed;
}

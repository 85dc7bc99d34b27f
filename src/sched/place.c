#include "sched/place.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "sched/forecast.h"
#include "sched/gpu_room.h"
#include "sched/layout.h"
#include "sched/limits.h"
#include "sched/scene.h"

static bool is_indexed(const struct trial *t)
{
    return t->view == VIEW_CALENDAR && !t->sweep && !t->only;
}

/* The node to try after `node`, or with NULL the first. */
static struct live_node *next_node(const struct trial *t, const struct live_node *node,
                                   size_t group)
{
    const char *host = t->shape->demand.chunks.items[group].host;
    if (host)
        return node ? NULL : cluster_node(t->cluster, host);
    if (t->only) {
        size_t index = node ? node->spot->index + 1 : 0;
        return index < t->only->count ? t->only->items[index] : NULL;
    }
    if (is_indexed(t)) {
        struct wish wish = vacancy_wish(t, group);
        return vacancy_next(t->cluster, node, &wish);
    }
    struct tree_link *link = node ? tree_next(&node->by_fill) : tree_first(&t->cluster->by_fill);
    for (; link; link = tree_next(link)) {
        struct live_node *next = CONTAINER_OF(link, struct live_node, by_fill);
        if (!t->sweep || t->shape->demand.group || forecast_has(t->sweep, next))
            return next;
    }
    return NULL;
}

static struct live_node *first_node(const struct trial *t, size_t group)
{
    return next_node(t, NULL, group);
}

/* Adds an empty share if the node holds a chunk of the group, and says how many it holds. */
static int64_t consider(const struct trial *t, struct placement *shares, struct live_node *node,
                        size_t group)
{
    struct share share = {.node = node, .is_first = shares->count == 0};
    struct obstacle why;
    if (!room_on(t, node, share.is_first, &share.left, &why))
        return 0;
    int64_t count = share_holds(t, &share, group);
    if (count)
        *VEC_ADD(shares) = share;
    return count;
}

/* ---- One group of chunks: choose the nodes, then deal the chunks out. ---- */

/* How many nodes must give one GPU more than the rest. */
static int64_t extra_gpus(const struct demand *demand)
{
    return demand->gpus ? demand->gpus % demand_nodes(demand) : 0;
}

static bool has_spare_gpu(const struct trial *t, const struct share *share)
{
    unsigned dimensions = gpu_dimensions(t);
    for (size_t i = 0; i < t->shape->dimensions; i++)
        if (dimensions >> i & 1 && share->left.of[i] == 0)
            return false;
    return true;
}

/* How many of the extra GPUs these nodes cannot give; negative if they could give more. */
static int64_t extra_gpus_lacking(const struct trial *t, const struct placement *shares)
{
    int64_t lacking = extra_gpus(&t->shape->demand);
    for (size_t i = 0; t->shape->demand.gpus && i < shares->count; i++)
        lacking -= has_spare_gpu(t, &shares->items[i]);
    return lacking;
}

static int64_t worth_of(const struct trial *t, const struct share *share, bool needs_gpus)
{
    return share_holds(t, share, 0) + (needs_gpus && has_spare_gpu(t, share) ? MOST_CHUNKS : 0);
}

/* With as many nodes as are allowed, a larger one takes the place of the smallest. Returns what
 * that one held. */
static int64_t drop_smallest(const struct trial *t, struct placement *shares)
{
    size_t kept = t->shape->demand.required_hosts.count;
    size_t smallest = shares->count - 1;
    bool needs_gpus = t->shape->demand.gpus && extra_gpus_lacking(t, shares) >= 0;
    for (size_t i = smallest; i-- > MAX_OF(kept, t->shape->has_first_need);)
        if (worth_of(t, &shares->items[i], needs_gpus) <
            worth_of(t, &shares->items[smallest], needs_gpus))
            smallest = i;
    int64_t held = share_holds(t, &shares->items[smallest], 0);
    VEC_REMOVE(shares, smallest);
    return held;
}

/* Pools are charged for the least that a job asks, so on more nodes it must take no more of them.
 */
static bool may_spread_to(const struct trial *t, int64_t nodes)
{
    struct demand wider = t->shape->demand;
    struct amounts totals = {0};
    bool ok = true;
    wider.min_nodes = nodes;
    cluster_pool_amounts(t->cluster, &wider, &totals);
    for (size_t i = 0; i < totals.count && i < t->shape->totals.count; i++) {
        const struct amount *total = &totals.items[i];
        bool pooled = stock_capacity(&t->queue->pool, total->resource) != UNLIMITED ||
                      stock_capacity(&t->cluster->pool, total->resource) != UNLIMITED;
        ok = ok && total->quantity <= limits_most(t->cluster, &t->queue->queue, total->resource) &&
             (!pooled || total->quantity == t->shape->totals.items[i].quantity);
    }
    if (t->shape->budgets.count)
        ok = ok && t->view == VIEW_CALENDAR && !room_in_limits(t, &totals);
    VEC_FREE(&totals);
    return ok;
}

static int64_t nodes_wanted(const struct trial *t)
{
    const struct demand *demand = &t->shape->demand;
    int64_t count = demand->chunks.items[0].count;
    int64_t allowed = demand_nodes(demand);
    int64_t most = count ? MIN_OF(demand->max_nodes, count) : demand->max_nodes;
    while (demand->min_nodes && allowed < most) {
        int64_t middle = most - (most - allowed) / 2;
        if (may_spread_to(t, middle))
            allowed = middle;
        else
            most = middle - 1;
    }
    return allowed;
}

static bool choose_nodes(const struct trial *t, struct placement *shares)
{
    const struct demand *demand = &t->shape->demand;
    int64_t count = demand->chunks.items[0].count;
    int64_t wanted = nodes_wanted(t);
    int64_t capacity = 0;
    VEC_EACH (host, &demand->required_hosts) {
        struct live_node *node = cluster_node(t->cluster, *host);
        int64_t held = node ? consider(t, shares, node, 0) : 0;
        if (held == 0)
            return false;
        capacity += held;
    }
    for (struct live_node *node = first_node(t, 0);
         node && (capacity < count || (int64_t)shares->count < wanted ||
                  (demand->gpus && extra_gpus_lacking(t, shares) > 0));
         node = next_node(t, node, 0)) {
        if (!hostlist_sorted_has(&demand->required_hosts, node->node.name))
            capacity += consider(t, shares, node, 0);
        if (demand->max_nodes && shares->items && (int64_t)shares->count > demand->max_nodes)
            capacity -= drop_smallest(t, shares);
    }
    return capacity >= count && (int64_t)shares->count >= demand_nodes(demand) &&
           extra_gpus_lacking(t, shares) <= 0;
}

static int compare_nodes(const void *a, const void *b)
{
    return compare_ints(((const struct share *)a)->node->ordinal,
                        ((const struct share *)b)->node->ordinal);
}

static bool may_have_nodes_enough(const struct trial *t)
{
    const struct demand *demand = &t->shape->demand;
    if (!is_indexed(t) || demand_chunks(demand) < FEW_NODES || t->shape->intrudes)
        return true;
    struct wish wish = vacancy_wish(t, 0);
    return supply_meets(vacancy_count(t->cluster, &wish, demand), demand);
}

static bool place_one_group(const struct trial *t, struct placement *shares)
{
    const struct demand *demand = &t->shape->demand;
    if (!may_have_nodes_enough(t) || !choose_nodes(t, shares) || !shares->items)
        return false;
    int64_t nodes_left = (int64_t)shares->count;
    int64_t count = demand->chunks.items[0].count;
    int64_t chunks_left = count ? count : nodes_left * demand->per_node;
    int64_t extra = extra_gpus(demand);
    VEC_EACH (share, shares) {
        nodes_left--;
        share->extra_gpu = extra && has_spare_gpu(t, share) ? gpu_dimensions(t) : 0;
        extra -= share->extra_gpu != 0;
        int64_t here = MIN_OF(share_holds(t, share, 0), chunks_left - nodes_left);
        share_put(share, t->shape, 0, here);
        chunks_left -= here;
    }
    size_t lead = t->shape->has_first_need;
    qsort(shares->items + lead, shares->count - lead, sizeof(struct share), compare_nodes);
    return true;
}

/* ---- Several groups: each in turn fills the nodes already used, then takes more. ---- */

static bool is_used(const struct placement *shares, const struct live_node *node)
{
    VEC_EACH (share, shares)
        if (share->node == node)
            return true;
    return false;
}

static int64_t fill(const struct trial *t, struct share *share, size_t group, int64_t most)
{
    int64_t here = MIN_OF(share_holds(t, share, group), most);
    share_put(share, t->shape, group, here);
    return here;
}

static bool place_group(const struct trial *t, struct placement *shares, size_t group)
{
    const struct demand *demand = &t->shape->demand;
    int64_t left = demand->chunks.items[group].count;
    VEC_EACH (share, shares)
        left -= fill(t, share, group, left);
    for (struct live_node *node = first_node(t, group); node && left;
         node = next_node(t, node, group)) {
        if (demand->max_nodes && (int64_t)shares->count == demand->max_nodes)
            break;
        if (!is_used(shares, node) && consider(t, shares, node, group))
            left -= fill(t, &shares->items[shares->count - 1], group, left);
    }
    return left == 0;
}

static bool place_in_order(const struct trial *t, struct placement *shares,
                           const struct ints *groups)
{
    VEC_EACH (group, groups) {
        if (!place_group(t, shares, (size_t)*group)) {
            placement_free(shares);
            return false;
        }
    }
    return true;
}

static bool place_on_one_node(const struct trial *t, struct placement *shares,
                              const struct ints *groups)
{
    for (struct live_node *node = first_node(t, 0); node; node = next_node(t, node, 0))
        if (consider(t, shares, node, 0) && place_in_order(t, shares, groups))
            return true;
    return false;
}

static int compare_difficulty(const void *left, const void *right, void *chunks)
{
    int64_t a_index = *(const int64_t *)left;
    int64_t b_index = *(const int64_t *)right;
    const struct chunk *a = (const struct chunk *)chunks + a_index;
    const struct chunk *b = (const struct chunk *)chunks + b_index;
    if (!a->host != !b->host)
        return a->host ? -1 : 1;
    if (a->resources.count != b->resources.count)
        return a->resources.count > b->resources.count ? -1 : 1;
    if (a->cpus != b->cpus)
        return compare_ints(b->cpus, a->cpus);
    return a->mem != b->mem ? compare_ints(b->mem, a->mem) : compare_ints(a_index, b_index);
}

static bool lead_with_first_chunk(const struct trial *t, struct placement *shares)
{
    VEC_EACH (share, shares) {
        if (share->chunks.count && share->chunks.items[0]) {
            struct share lead = *share;
            VEC_REMOVE(shares, (size_t)(share - shares->items));
            *VEC_INSERT(shares, 0) = lead;
            return lead.is_first || !t->shape->has_first_need;
        }
    }
    return false;
}

/* As written first, since that is the layout that the user expects; then hardest first; then
 * any. */
static bool place_many_groups(const struct trial *t, struct placement *shares)
{
    const struct demand *demand = &t->shape->demand;
    struct ints groups = {0};
    for (size_t i = 0; i < demand->chunks.count; i++)
        *VEC_ADD(&groups) = (int64_t)i;
    bool fits = (demand->max_nodes == 1 ? place_on_one_node : place_in_order)(t, shares, &groups);
    if (!fits && groups.items && demand->max_nodes != 1) {
        qsort_r(groups.items, groups.count, sizeof(int64_t), compare_difficulty,
                demand->chunks.items);
        fits = (place_in_order(t, shares, &groups) || layout_find(t, &groups, shares)) &&
               lead_with_first_chunk(t, shares);
    }
    VEC_EACH (share, shares)
        share_put(share, t->shape, demand->chunks.count - 1, 0);
    VEC_FREE(&groups);
    return fits;
}

/* ---- Either ---- */

/* A job that takes whole nodes, or that spreads further than it had to, gets more than it asked
 * for, and limits bound what it gets. */
static bool is_within_limits(const struct trial *t, const struct placement *shares)
{
    const struct queue *queue = &t->queue->queue;
    size_t bounds =
        queue->rules.resources_max.count + t->cluster->settings.rules.resources_max.count;
    if (t->past_limits || t->shape->intrudes || bounds + t->shape->budgets.count == 0)
        return true;
    struct amounts totals = {0};
    placement_totals(shares, t->shape, &totals);
    bool ok = !room_in_limits(t, &totals);
    VEC_EACH (total, &totals)
        ok = ok && (!bounds || total->quantity <= limits_most(t->cluster, queue, total->resource));
    VEC_FREE(&totals);
    return ok;
}

static bool place_anywhere(const struct trial *t, struct placement *shares)
{
    bool one = t->shape->demand.chunks.count == 1;
    bool fits = one ? place_one_group(t, shares) : place_many_groups(t, shares);
    fits = fits && is_within_limits(t, shares);
    if (!fits)
        placement_free(shares);
    return fits;
}

/* Each value is tried in the order that its nodes come up. */
static bool place_in_a_group(struct trial t, struct placement *shares)
{
    struct strings values = {0};
    size_t tried = 0;
    bool fits = false;
    for (struct live_node *node = first_node(&t, 0); node && !fits; node = next_node(&t, node, 0)) {
        const struct resource *offered =
            resources_find(&node->node.resources_available, t.shape->demand.group);
        struct strings own = {0};
        if (offered)
            strings_split(&own, offered->text, offered->type == RESOURCE_STRING_ARRAY ? "," : "");
        VEC_EACH (value, &own)
            if (!strings_contain(&values, *value))
                strings_add(&values, *value);
        strings_free(&own);
        for (; !fits && tried < values.count; tried++) {
            t.group = values.items[tried];
            fits = place_anywhere(&t, shares);
        }
    }
    strings_free(&values);
    return fits;
}

bool place(const struct trial *trial, struct placement *placement)
{
    return trial->shape->demand.group ? place_in_a_group(*trial, placement)
                                      : place_anywhere(trial, placement);
}

bool place_would_fit(const struct trial *trial)
{
    struct placement placement = {0};
    struct obstacle why;
    bool fits = room_in_pools(trial, &why) && place(trial, &placement);
    placement_free(&placement);
    return fits;
}

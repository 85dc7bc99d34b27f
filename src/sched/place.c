#include "sched/place.h"

#include <stdlib.h>

#include "base/hostlist.h"

struct attempt {
    const struct cluster *cluster;
    const struct demand *demand;
    enum view view;
    struct placement *shares;
};

void placement_free(struct placement *placement)
{
    VEC_EACH (share, placement)
        VEC_FREE(&share->chunks);
    VEC_FREE(placement);
}

static void put(struct share *share, const struct demand *demand, size_t group, int64_t count)
{
    const struct chunk *chunk = &demand->chunks.items[group];
    while (share->chunks.count <= group)
        VEC_ADD(&share->chunks);
    share->chunks.items[group] += count;
    share->placed += count;
    share->left.cpus -= count * chunk->cpus;
    share->left.mem -= count * chunk_mem(chunk, demand);
}

static int64_t holds(const struct share *share, const struct demand *demand, size_t group)
{
    return room_holds(&share->left, share->node, demand, &demand->chunks.items[group],
                      share->placed);
}

/* Adds an empty share if the node holds a chunk of the group, and says how many it holds. */
static int64_t consider(const struct attempt *a, struct live_node *node, size_t group)
{
    struct share share = {.node = node};
    if (!room_on(a->cluster, node, a->view, a->demand, &share.left))
        return 0;
    int64_t count = holds(&share, a->demand, group);
    if (count)
        *VEC_ADD(a->shares) = share;
    return count;
}

/* ---- One group of chunks: choose the nodes, then deal the chunks out. ---- */

/* With as many nodes as are allowed, a larger one takes the place of the smallest. Returns what
 * that one held. */
static int64_t drop_smallest(const struct attempt *a)
{
    size_t smallest = a->shares->count - 1;
    for (size_t i = smallest; i-- > a->demand->required_hosts.count;)
        if (holds(&a->shares->items[i], a->demand, 0) <
            holds(&a->shares->items[smallest], a->demand, 0))
            smallest = i;
    int64_t held = holds(&a->shares->items[smallest], a->demand, 0);
    VEC_REMOVE(a->shares, smallest);
    return held;
}

static bool choose_nodes(const struct attempt *a)
{
    const struct demand *demand = a->demand;
    int64_t count = demand->chunks.items[0].count;
    int64_t least = demand_nodes(demand);
    int64_t wanted = demand->min_nodes ? MAX_OF(demand->max_nodes, least) : least;
    int64_t capacity = 0;
    if (count)
        wanted = MIN_OF(wanted, count);
    VEC_EACH (host, &demand->required_hosts) {
        struct live_node *node = cluster_node(a->cluster, *host);
        int64_t held = node ? consider(a, node, 0) : 0;
        if (held == 0)
            return false;
        capacity += held;
    }
    VEC_EACH (node, &a->cluster->nodes) {
        if (capacity >= count && (int64_t)a->shares->count >= wanted)
            break;
        if (!strings_contain(&demand->required_hosts, (*node)->node.name))
            capacity += consider(a, *node, 0);
        if (demand->max_nodes && a->shares->items && (int64_t)a->shares->count > demand->max_nodes)
            capacity -= drop_smallest(a);
    }
    return capacity >= count && (int64_t)a->shares->count >= least;
}

static int compare_nodes(const void *a, const void *b)
{
    return host_compare(((const struct share *)a)->node->node.name,
                        ((const struct share *)b)->node->node.name);
}

static bool place_one_group(const struct attempt *a)
{
    const struct demand *demand = a->demand;
    if (!choose_nodes(a) || !a->shares->items)
        return false;
    if (demand->required_hosts.count)
        qsort(a->shares->items, a->shares->count, sizeof(struct share), compare_nodes);
    int64_t nodes_left = (int64_t)a->shares->count;
    int64_t count = demand->chunks.items[0].count;
    int64_t chunks_left = count ? count : nodes_left * demand->per_node;
    VEC_EACH (share, a->shares) {
        nodes_left--;
        int64_t here = MIN_OF(holds(share, demand, 0), chunks_left - nodes_left);
        put(share, demand, 0, here);
        chunks_left -= here;
    }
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

static int64_t fill(struct share *share, const struct demand *demand, size_t group, int64_t most)
{
    int64_t here = MIN_OF(holds(share, demand, group), most);
    put(share, demand, group, here);
    return here;
}

static bool place_group(const struct attempt *a, size_t group, size_t first_node)
{
    const struct demand *demand = a->demand;
    int64_t left = demand->chunks.items[group].count;
    VEC_EACH (share, a->shares)
        left -= fill(share, demand, group, left);
    for (size_t i = first_node; left && i < a->cluster->nodes.count; i++) {
        struct live_node *node = a->cluster->nodes.items[i];
        if (demand->max_nodes && (int64_t)a->shares->count == demand->max_nodes)
            break;
        if (!is_used(a->shares, node) && consider(a, node, group))
            left -= fill(&a->shares->items[a->shares->count - 1], demand, group, left);
    }
    return left == 0;
}

static bool place_in_order(const struct attempt *a, const struct ints *groups, size_t first_node)
{
    VEC_EACH (group, groups) {
        if (!place_group(a, (size_t)*group, first_node)) {
            placement_free(a->shares);
            return false;
        }
    }
    return true;
}

static int compare_difficulty(const void *left, const void *right, void *chunks)
{
    int64_t a_index = *(const int64_t *)left;
    int64_t b_index = *(const int64_t *)right;
    const struct chunk *a = (const struct chunk *)chunks + a_index;
    const struct chunk *b = (const struct chunk *)chunks + b_index;
    if (!a->host != !b->host)
        return a->host ? -1 : 1;
    if (a->cpus != b->cpus)
        return compare_ints(b->cpus, a->cpus);
    return a->mem != b->mem ? compare_ints(b->mem, a->mem) : compare_ints(a_index, b_index);
}

static void lead_with_first_chunk(struct placement *shares)
{
    VEC_EACH (share, shares) {
        if (share->chunks.count && share->chunks.items[0]) {
            struct share lead = *share;
            VEC_REMOVE(shares, (size_t)(share - shares->items));
            *VEC_INSERT(shares, 0) = lead;
            return;
        }
    }
}

/* As written first, since that is the layout that the user expects; then hardest first. */
static bool place_many_groups(const struct attempt *a)
{
    const struct chunks *chunks = &a->demand->chunks;
    size_t starts = a->demand->max_nodes == 1 ? a->cluster->nodes.count : 1;
    struct ints groups = {0};
    bool fits = false;
    for (size_t i = 0; i < chunks->count; i++)
        *VEC_ADD(&groups) = (int64_t)i;
    for (size_t first_node = 0; !fits && first_node < starts; first_node++)
        fits = place_in_order(a, &groups, first_node);
    if (!fits && groups.count) {
        qsort_r(groups.items, groups.count, sizeof(int64_t), compare_difficulty, chunks->items);
        fits = place_in_order(a, &groups, 0);
        lead_with_first_chunk(a->shares);
    }
    VEC_EACH (share, a->shares)
        put(share, a->demand, chunks->count - 1, 0);
    VEC_FREE(&groups);
    return fits;
}

bool place(const struct cluster *cluster, const struct demand *demand, enum view view,
           struct placement *placement)
{
    struct attempt attempt = {cluster, demand, view, placement};
    bool fits = demand->chunks.count == 1 ? place_one_group(&attempt) : place_many_groups(&attempt);
    if (!fits)
        placement_free(placement);
    return fits;
}

bool place_would_fit(const struct cluster *cluster, const struct demand *demand, enum view view)
{
    struct placement placement = {0};
    bool fits = place(cluster, demand, view, &placement);
    placement_free(&placement);
    return fits;
}

struct room share_size(const struct share *share, const struct demand *demand)
{
    struct part part = {.chunks = share->chunks};
    struct room size = {
        .cpus = demand->exclusive ? share->node->cpus : part_asked_cpus(&part, demand),
        .mem = demand->mem_per_node,
    };
    size.mem += size.cpus * demand->mem_per_cpu;
    for (size_t i = 0; i < share->chunks.count; i++)
        size.mem += share->chunks.items[i] * demand->chunks.items[i].mem;
    /* The extra CPUs of an exclusive job bring their memory only as far as the node has it. */
    if (demand->all_mem || size.mem > share->node->mem)
        size.mem = share->node->mem;
    return size;
}

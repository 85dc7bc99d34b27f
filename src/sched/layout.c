#include "sched/layout.h"

/* Each step is a level of recursion at worst. */
enum { MOST_STEPS = 2000 };

struct search {
    const struct trial *trial;
    const struct ints *groups;
    struct placement nodes; /* all that hold a chunk of some group */
    int64_t spare_nodes;
    int64_t steps;
};

static bool open_share(const struct trial *t, struct live_node *node, bool is_first,
                       struct share *share)
{
    struct obstacle why;
    *share = (struct share){.node = node, .is_first = is_first};
    return node && room_on(t, node, is_first, &share->left, &why);
}

static bool repeat_part(const struct trial *t, const struct part *part, struct placement *shares)
{
    bool is_first = shares->count == 0;
    struct share *share = VEC_ADD(shares);
    if (!open_share(t, cluster_node(t->cluster, part->node), is_first, share))
        return false;
    for (size_t group = 0; group < part->chunks.count; group++) {
        if (share_holds(t, share, group) < part->chunks.items[group])
            return false;
        share_put(share, t->shape, group, part->chunks.items[group]);
    }
    return true;
}

static bool repeat_booked(const struct trial *t, struct placement *shares)
{
    VEC_EACH (part, &t->shape->booked.parts) {
        if (!repeat_part(t, part, shares)) {
            placement_free(shares);
            return false;
        }
    }
    return shares->count > 0;
}

static int64_t chunks_of(const struct search *s, size_t position)
{
    const struct chunk *chunks = s->trial->shape->demand.chunks.items;
    return position < s->groups->count ? chunks[s->groups->items[position]].count : 0;
}

static int64_t held_on(const struct search *s, const struct share *share, size_t group)
{
    const char *host = s->trial->shape->demand.chunks.items[group].host;
    if ((host && !text_equal(host, share->node->node.name)) || (!share->placed && !s->spare_nodes))
        return 0;
    return share_holds(s->trial, share, group);
}

/* False if some group would not fit even alone. */
static bool gather_nodes(struct search *s)
{
    VEC_EACH (node, s->trial->only ? s->trial->only : &s->trial->cluster->nodes) {
        struct share share;
        bool is_useful = false;
        if (open_share(s->trial, *node, false, &share))
            VEC_EACH (group, s->groups)
                is_useful = is_useful || held_on(s, &share, (size_t)*group);
        if (is_useful)
            *VEC_ADD(&s->nodes) = share;
    }
    for (size_t position = 0; position < s->groups->count; position++) {
        int64_t left = chunks_of(s, position);
        for (size_t i = 0; i < s->nodes.count && left > 0; i++)
            left -= held_on(s, &s->nodes.items[i], (size_t)s->groups->items[position]);
        if (left > 0)
            return false;
    }
    return true;
}

static void move(struct search *s, struct share *share, size_t group, int64_t count)
{
    s->spare_nodes += share->placed > 0;
    share_put(share, s->trial->shape, group, count);
    s->spare_nodes -= share->placed > 0;
}

/* Places `left` chunks of one group on the nodes from `from` on, and then the later groups. */
static bool deal(struct search *s, size_t position, size_t from, int64_t left) // NOLINT(*recursion)
{
    if (left == 0)
        return position + 1 == s->groups->count ||
               deal(s, position + 1, 0, chunks_of(s, position + 1));
    size_t group = (size_t)s->groups->items[position];
    for (size_t i = from; i < s->nodes.count && s->steps++ < MOST_STEPS; i++) {
        struct share *share = &s->nodes.items[i];
        int64_t here = MIN_OF(held_on(s, share, group), left);
        for (; here > 0 && s->steps++ < MOST_STEPS; here--) {
            move(s, share, group, here);
            if (deal(s, position, i + 1, left - here))
                return true;
            move(s, share, group, -here);
        }
    }
    return false;
}

bool layout_find(const struct trial *t, const struct ints *groups, struct placement *shares)
{
    int64_t most = t->shape->demand.max_nodes;
    struct search s = {t, groups, .spare_nodes = most ? most : MOST_CHUNKS};
    if (repeat_booked(t, shares))
        return true;
    /* The search does not choose a first node. */
    bool found = !t->shape->has_first_need && gather_nodes(&s) && deal(&s, 0, 0, chunks_of(&s, 0));
    VEC_EACH (share, &s.nodes) {
        if (found && share->placed) {
            *VEC_ADD(shares) = *share;
            share->chunks = (struct ints){0};
        }
    }
    placement_free(&s.nodes);
    return found;
}

void layout_remember(const struct cluster *cluster, struct shape *shape,
                     const struct placement *shares)
{
    if (shape->demand.chunks.count == 1)
        return;
    object_free(&estimate_schema, &shape->booked);
    VEC_EACH (share, shares)
        share_part(cluster, share, shape, objects_add(&part_schema, &shape->booked.parts));
}

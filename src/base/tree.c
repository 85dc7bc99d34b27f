#include "base/tree.h"

static uint64_t scramble(uint64_t n)
{
    n *= 0x9e3779b97f4a7c15U;
    n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9U;
    n = (n ^ n >> 27) * 0x94d049bb133111ebU;
    return n ^ n >> 31;
}

static struct tree_link **slot_of(struct tree *tree, const struct tree_link *link)
{
    struct tree_link *parent = link->parent;
    return parent ? &parent->child[parent->child[1] == link] : &tree->root;
}

static void rotate_up(struct tree *tree, struct tree_link *link)
{
    struct tree_link *parent = link->parent;
    int side = parent->child[1] == link;
    *slot_of(tree, parent) = link;
    link->parent = parent->parent;
    parent->child[side] = link->child[!side];
    if (parent->child[side])
        parent->child[side]->parent = parent;
    link->child[!side] = parent;
    parent->parent = link;
    if (tree->summarise)
        tree->summarise(parent);
}

static void summarise_upward(const struct tree *tree, struct tree_link *link)
{
    for (; tree->summarise && link; link = link->parent)
        tree->summarise(link);
}

static void hang(struct tree *tree, struct tree_link *parent, struct tree_link **slot,
                 struct tree_link *link)
{
    *link = (struct tree_link){parent, .weight = scramble(++tree->additions) | 1};
    *slot = link;
    tree->count++;
    while (link->parent && link->parent->weight < link->weight)
        rotate_up(tree, link);
    summarise_upward(tree, link);
}

void tree_add(struct tree *tree, struct tree_link *link)
{
    struct tree_link *parent = NULL;
    struct tree_link **slot = &tree->root;
    while (*slot) {
        parent = *slot;
        slot = &parent->child[tree->compare(link, parent) >= 0];
    }
    hang(tree, parent, slot, link);
}

void tree_append(struct tree *tree, struct tree_link *last, struct tree_link *link)
{
    hang(tree, last, &last->child[1], link);
}

void tree_remove(struct tree *tree, struct tree_link *link)
{
    if (!tree_is_linked(link))
        return;
    while (link->child[0] && link->child[1])
        rotate_up(tree, link->child[link->child[1]->weight > link->child[0]->weight]);
    struct tree_link *heir = link->child[link->child[0] == NULL];
    *slot_of(tree, link) = heir;
    if (heir)
        heir->parent = link->parent;
    summarise_upward(tree, link->parent);
    *link = (struct tree_link){0};
    tree->count--;
}

bool tree_is_linked(const struct tree_link *link)
{
    return link->weight != 0;
}

static struct tree_link *leftmost(struct tree_link *link)
{
    while (link && link->child[0])
        link = link->child[0];
    return link;
}

struct tree_link *tree_first(const struct tree *tree)
{
    return leftmost(tree->root);
}

struct tree_link *tree_next(const struct tree_link *link)
{
    if (link->child[1])
        return leftmost(link->child[1]);
    while (link->parent && link->parent->child[1] == link)
        link = link->parent;
    return link->parent;
}

struct tree_link *tree_next_where(const struct tree_link *link,
                                  bool (*may_hold)(const struct tree_link *, const void *),
                                  const void *context)
{
    struct tree_link *next = link->child[1];
    if (next && may_hold(next, context)) {
        while (next->child[0] && may_hold(next->child[0], context))
            next = next->child[0];
        return next;
    }
    while (link->parent && link->parent->child[1] == link)
        link = link->parent;
    return link->parent;
}

struct tree_link *tree_seek(const struct tree *tree, const struct tree_link *probe)
{
    struct tree_link *found = NULL;
    for (struct tree_link *link = tree->root; link;) {
        bool before = tree->compare(link, probe) < 0;
        if (!before)
            found = link;
        link = link->child[before];
    }
    return found;
}

struct tree_link *tree_find(const struct tree *tree, const struct tree_link *probe)
{
    struct tree_link *link = tree_seek(tree, probe);
    return link && tree->compare(link, probe) == 0 ? link : NULL;
}

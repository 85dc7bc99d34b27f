/* An ordered set whose links live inside the items, so that adding one allocates nothing. It is a
 * treap with weights drawn from a counter: the same operations always build the same tree. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tree_link {
    struct tree_link *parent;
    struct tree_link *child[2];
    uint64_t weight; /* 0 while outside a tree */
};

struct tree {
    int (*compare)(const struct tree_link *a, const struct tree_link *b);
    /* May be NULL. Called when what lies beneath an item has changed, from the bottom up, so that
     * each can keep a summary of itself and its children. */
    void (*summarise)(struct tree_link *link);
    struct tree_link *root;
    size_t count;
    uint64_t additions;
};

/* An item goes after those equal to it. Its key must not change while it is linked. */
void tree_add(struct tree *tree, struct tree_link *link);
/* The same with no search, for an item that belongs after the last. */
void tree_append(struct tree *tree, struct tree_link *last, struct tree_link *link);
/* Does nothing if the item is in no tree. */
void tree_remove(struct tree *tree, struct tree_link *link);
bool tree_is_linked(const struct tree_link *link);

struct tree_link *tree_first(const struct tree *tree);
struct tree_link *tree_next(const struct tree_link *link);
/* The first item that is not before `probe`. */
struct tree_link *tree_seek(const struct tree *tree, const struct tree_link *probe);
/* As tree_next(), but passes over every item whose summary rules out all that lie beneath it. */
struct tree_link *tree_next_where(const struct tree_link *link,
                                  bool (*may_hold)(const struct tree_link *, const void *),
                                  const void *context);
struct tree_link *tree_find(const struct tree *tree, const struct tree_link *probe);

static inline int compare_ints(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

#include "base/text_sets.h"

#include <stdlib.h>
#include <string.h>

struct item {
    char **slot;
    size_t key_size;
};

static int compare_keys(const struct item *a, const struct item *b)
{
    if (a->key_size != b->key_size)
        return a->key_size < b->key_size ? -1 : 1;
    return memcmp(*a->slot, *b->slot, a->key_size);
}

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;
    int order = compare_keys(a, b);
    return order ? order : (a->slot > b->slot) - (a->slot < b->slot);
}

/* Given the first and last items that have one key, and whether the last was added, it leaves what
 * is to be kept in the first. All the others go. */
typedef void settle(char **first, char **last, bool is_added);

/* An item's key ends before any of `stops`. */
static void merge(struct strings *list, const struct strings *more, const char *stops, settle *how)
{
    size_t old_count = list->count;
    VEC_EACH (text, more)
        strings_add(list, *text);
    if (!list->count)
        return;
    struct item *items = mem_alloc(list->count, sizeof *items);
    for (size_t i = 0; i < list->count; i++)
        items[i] = (struct item){&list->items[i], strcspn(list->items[i], stops)};
    qsort(items, list->count, sizeof *items, compare_items);
    for (size_t first = 0, end = 1; first < list->count; first = end++) {
        while (end < list->count && compare_keys(&items[first], &items[end]) == 0)
            end++;
        char **last = items[end - 1].slot;
        how(items[first].slot, last, last >= list->items + old_count);
        for (size_t i = first + 1; i < end; i++)
            text_give(items[i].slot, NULL);
    }
    size_t kept = 0;
    VEC_EACH (text, list)
        if (*text)
            list->items[kept++] = *text;
    list->count = kept;
    free(items);
}

static void keep_unless_added(char **first, char **last, bool is_added)
{
    if (is_added)
        text_give(first, NULL);
}

static void take_last_value(char **first, char **last, bool is_added)
{
    if (is_added)
        text_set(first, strchr(*last, '=') ? *last : NULL);
}

void strings_drop_repeats(struct strings *list)
{
    merge(list, &(struct strings){0}, "", keep_unless_added);
}

void strings_remove_all(struct strings *list, const struct strings *unwanted)
{
    merge(list, unwanted, "", keep_unless_added);
}

void pairs_set_all(struct strings *pairs, const struct strings *changes)
{
    if (changes->count)
        merge(pairs, changes, "=", take_last_value);
}

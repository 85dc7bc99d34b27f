#include "mpi/pmi1_store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FRESH_LIMIT = 64 << 20 };

struct entry {
    struct tree_link link;
    char *key;
    char *value;
};

static struct entry *entry_of(const struct tree_link *link)
{
    return CONTAINER_OF(link, struct entry, link);
}

static int compare_keys(const struct tree_link *a, const struct tree_link *b)
{
    return strcmp(entry_of(a)->key, entry_of(b)->key);
}

static struct entry *find(const struct pmi1_store *store, const char *key)
{
    struct entry probe = {.key = (char *)key};
    const struct tree_link *link = tree_find(&store->entries, &probe.link);
    return link ? entry_of(link) : NULL;
}

static void set(struct pmi1_store *store, const char *key, const char *value)
{
    struct entry *entry = find(store, key);
    if (!entry) {
        entry = mem_alloc(1, sizeof *entry);
        entry->key = text_copy(key);
        tree_add(&store->entries, &entry->link);
    }
    text_set(&entry->value, value);
}

static size_t run_at(const struct ints *homes, size_t rank)
{
    size_t end = rank;
    while (end < homes->count && homes->items[end] == homes->items[rank])
        end++;
    return end - rank;
}

/* Whether the first `period` ranks' homes, said again and again, give all the rest. */
static bool repeats(const struct ints *homes, size_t period)
{
    return memcmp(homes->items, homes->items + period,
                  (homes->count - period) * sizeof *homes->items) == 0;
}

/* Each block is a first node, a count of nodes, and the ranks on each. The reader goes round the
 * blocks until it has placed every rank. */
static void describe(const struct ints *homes, struct buf *out)
{
    buf_add_text(out, "(vector");
    for (size_t rank = 0; rank < homes->count && out->size < PMI1_VALUE_LIMIT;) {
        int64_t first = homes->items[rank];
        int64_t nodes = 0;
        size_t each = run_at(homes, rank);
        for (; run_at(homes, rank) == each && homes->items[rank] == first + nodes; nodes++)
            rank += each;
        buf_printf(out, ",(%" PRId64 ",%" PRId64 ",%zu)", first, nodes, each);
        if (repeats(homes, rank))
            break;
    }
    buf_add_char(out, ')');
}

void pmi1_store_init(struct pmi1_store *store, const struct ints *homes)
{
    struct buf mapping = {0};
    *store = (struct pmi1_store){{compare_keys}};
    describe(homes, &mapping);
    if (mapping.size < PMI1_VALUE_LIMIT)
        set(store, "PMI_process_mapping", mapping.data);
    buf_free(&mapping);
}

void pmi1_store_free(struct pmi1_store *store)
{
    for (struct tree_link *link; (link = tree_first(&store->entries));) {
        tree_remove(&store->entries, link);
        free(entry_of(link)->key);
        free(entry_of(link)->value);
        free(entry_of(link));
    }
    buf_free(&store->fresh);
}

bool pmi1_store_put(struct pmi1_store *store, const char *key, const char *value)
{
    if (strlen(key) >= PMI1_KEY_LIMIT || strlen(value) >= PMI1_VALUE_LIMIT ||
        store->fresh.size > FRESH_LIMIT)
        return false;
    set(store, key, value);
    buf_add(&store->fresh, key, strlen(key) + 1);
    buf_add(&store->fresh, value, strlen(value) + 1);
    return true;
}

const char *pmi1_store_get(const struct pmi1_store *store, const char *key)
{
    const struct entry *entry = find(store, key);
    return entry ? entry->value : NULL;
}

void pmi1_store_merge(struct pmi1_store *store, const char *bytes, size_t size)
{
    const char *key = NULL;
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(bytes + at, size - at);
        if (length == size - at)
            return;
        if (key)
            set(store, key, bytes + at);
        key = key ? NULL : bytes + at;
    }
}

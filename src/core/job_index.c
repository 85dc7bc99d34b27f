#include "core/job_index.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_BUCKETS = 1 << 15 };

void index_init(struct job_index *index)
{
    index->by_name = mem_alloc(NAME_BUCKETS, sizeof(struct job_entry *));
}

void index_free(struct job_index *index)
{
    VEC_EACH (owner, &index->by_owner) {
        VEC_FREE((struct id_list *)owner->item);
        free(owner->item);
    }
    VEC_FREE(&index->by_owner);
    VEC_FREE(&index->by_id);
    free(index->by_name);
}

uint64_t index_name_hash(const char *name)
{
    return bytes_hash(name, name ? strlen(name) : 0);
}

static struct job_entry **bucket_of(const struct job_index *index, int64_t uid, uint64_t name_hash)
{
    return &index->by_name[(name_hash + (uint64_t)uid) % NAME_BUCKETS];
}

static void link_name(struct job_index *index, struct job_entry *entry)
{
    struct job_entry **before = bucket_of(index, entry->uid, entry->name_hash);
    entry->later = NULL;
    for (; *before && (*before)->stamp.id > entry->stamp.id; before = &(*before)->earlier)
        entry->later = *before;
    entry->earlier = *before;
    *before = entry;
    if (entry->earlier)
        entry->earlier->later = entry;
}

static void unlink_name(struct job_index *index, const struct job_entry *entry)
{
    if (entry->later)
        entry->later->earlier = entry->earlier;
    else
        *bucket_of(index, entry->uid, entry->name_hash) = entry->earlier;
    if (entry->earlier)
        entry->earlier->later = entry->later;
}

struct job_entry *index_add(struct job_index *index, int64_t id, int64_t uid, uint64_t name_hash)
{
    struct job_entry *entry = mem_resize(NULL, 1, sizeof *entry);
    struct id_list *owned = id_list_find(&index->by_owner, uid);
    *entry = (struct job_entry){.stamp.id = id, .uid = uid, .name_hash = name_hash};
    if (!owned)
        id_list_add(&index->by_owner, uid, owned = mem_alloc(1, sizeof *owned));
    id_list_add(owned, id, entry);
    id_list_add(&index->by_id, id, entry);
    link_name(index, entry);
    return entry;
}

void index_remove(struct job_index *index, struct job_entry *entry)
{
    unlink_name(index, entry);
    id_list_remove(id_list_find(&index->by_owner, entry->uid), entry->stamp.id);
    id_list_remove(&index->by_id, entry->stamp.id);
    if (entry->dependents)
        VEC_FREE(entry->dependents);
    free(entry->dependents);
    free(entry);
}

void index_rename(struct job_index *index, struct job_entry *entry, uint64_t name_hash)
{
    if (entry->name_hash == name_hash)
        return;
    unlink_name(index, entry);
    entry->name_hash = name_hash;
    link_name(index, entry);
}

struct job_entry *index_find(const struct job_index *index, int64_t id)
{
    return id_list_find(&index->by_id, id);
}

struct job_entry *index_after(const struct job_index *index, int64_t id, const struct ints *uids)
{
    struct job_entry *first = NULL;
    if (!uids || uids->count == 0)
        return id_list_after(&index->by_id, id);
    VEC_EACH (uid, uids) {
        const struct id_list *owned = id_list_find(&index->by_owner, *uid);
        struct job_entry *entry = owned ? id_list_after(owned, id) : NULL;
        if (entry && (!first || entry->stamp.id < first->stamp.id))
            first = entry;
    }
    return first;
}

static struct job_entry *named_from(struct job_entry *entry, int64_t uid, uint64_t name_hash)
{
    while (entry && (entry->uid != uid || entry->name_hash != name_hash))
        entry = entry->earlier;
    return entry;
}

struct job_entry *index_last_named(const struct job_index *index, int64_t uid, uint64_t name_hash)
{
    return named_from(*bucket_of(index, uid, name_hash), uid, name_hash);
}

struct job_entry *index_namesake_before(const struct job_entry *entry)
{
    return named_from(entry->earlier, entry->uid, entry->name_hash);
}

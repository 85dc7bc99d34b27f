#include "server/names.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>

enum { FRESH_MS = 60000, FIRST_AREA = 4096, LARGEST_AREA = 16 << 20 };

struct entry {
    struct tree_link link;
    struct names *names;
    struct identity identity;
    uint64_t stale_at;
    struct ints askers;
    bool looking;
    uv_work_t work;
    char *found_user; /* the worker's, while it is looking */
    char *found_group;
};

#define ENTRY_OF(pointer, member) CONTAINER_OF(pointer, struct entry, member)

static int compare_ids(const struct tree_link *left, const struct tree_link *right)
{
    const struct identity *a = &ENTRY_OF(left, link)->identity;
    const struct identity *b = &ENTRY_OF(right, link)->identity;
    return a->uid != b->uid ? compare_ints(a->uid, b->uid) : compare_ints(a->gid, b->gid);
}

void names_init(struct names *names)
{
    names->known = (struct tree){.compare = compare_ids};
}

void names_free(struct names *names)
{
    for (struct tree_link *link; (link = tree_first(&names->known));) {
        struct entry *entry = ENTRY_OF(link, link);
        tree_remove(&names->known, link);
        object_free(&identity_schema, &entry->identity);
        VEC_FREE(&entry->askers);
        free(entry);
    }
}

static void look_up(uv_work_t *work)
{
    struct entry *entry = ENTRY_OF(work, work);
    bool too_small = true;
    for (size_t size = FIRST_AREA; too_small && size <= LARGEST_AREA; size *= 4) {
        char *area = mem_alloc(size, 1);
        struct passwd user;
        struct passwd *has_user;
        struct group group;
        struct group *has_group;
        too_small = getpwuid_r((uid_t)entry->identity.uid, &user, area, size, &has_user) == ERANGE;
        text_set(&entry->found_user, has_user ? user.pw_name : NULL);
        too_small |=
            getgrgid_r((gid_t)entry->identity.gid, &group, area, size, &has_group) == ERANGE;
        text_set(&entry->found_group, has_group ? group.gr_name : NULL);
        free(area);
    }
}

static void take_name(char **name, char **found, int64_t id)
{
    text_give(name, *found ? *found : text_format("%" PRId64, id));
    *found = NULL;
}

static void on_looked_up(uv_work_t *work, int status)
{
    struct entry *entry = ENTRY_OF(work, work);
    struct ints askers = entry->askers;
    entry->askers = (struct ints){0};
    entry->looking = false;
    /* A user who has no name now may have one in a moment. */
    entry->stale_at = entry->found_user ? uv_now(work->loop) + FRESH_MS : 0;
    take_name(&entry->identity.user, &entry->found_user, entry->identity.uid);
    take_name(&entry->identity.group, &entry->found_group, entry->identity.gid);
    VEC_EACH (link, &askers)
        entry->names->on_named(entry->names, *link, &entry->identity);
    VEC_FREE(&askers);
}

void names_ask(struct names *names, int64_t uid, int64_t gid, int64_t link)
{
    struct entry probe = {.names = names, .identity = {uid, gid}};
    struct tree_link *found = tree_find(&names->known, &probe.link);
    struct entry *entry = found ? ENTRY_OF(found, link) : mem_copy(&probe, sizeof probe);
    if (!found) {
        entry->identity.host = text_copy(names->host);
        tree_add(&names->known, &entry->link);
    }
    if (uv_now(names->loop) < entry->stale_at) {
        names->on_named(names, link, &entry->identity);
        return;
    }
    *VEC_ADD(&entry->askers) = link;
    if (!entry->looking)
        uv_queue_work(names->loop, &entry->work, look_up, on_looked_up);
    entry->looking = true;
}

#include "link/names.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "link/aside.h"

enum { FRESH_MS = 60000, FIRST_AREA = 4096, LARGEST_AREA = 16 << 20 };

struct askers {
    VEC_FIELDS(struct asker);
};

struct entry {
    struct tree_link link;
    struct names *names;
    struct identity identity;
    int64_t rightful_gid;
    uint64_t stale_at;
    struct askers askers;
    struct aside lookup;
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
        buf_free(&entry->lookup.answer);
        free(entry);
    }
}

static gid_t rightful_gid(const struct passwd *user, gid_t gid)
{
    if (!user || user->pw_gid == gid)
        return gid;
    int count = NGROUPS_MAX;
    gid_t *groups = mem_alloc(NGROUPS_MAX, sizeof *groups);
    bool is_member = false;
    for (int i = getgrouplist(user->pw_name, user->pw_gid, groups, &count); i-- > 0;)
        is_member = is_member || groups[i] == gid;
    free(groups);
    return is_member ? gid : user->pw_gid;
}

/* The answer is USER:GROUP:RIGHTFUL_GID. Either name may be empty. */
static void look_up(const struct aside *lookup, struct buf *answer)
{
    const struct identity *ids = &ENTRY_OF(lookup, lookup)->identity;
    bool too_small = true;
    for (size_t size = FIRST_AREA; too_small && size <= LARGEST_AREA; size *= 4) {
        char *area = mem_alloc(size, 1);
        struct passwd user;
        struct passwd *has_user;
        struct group group;
        struct group *has_group;
        buf_clear(answer);
        too_small = getpwuid_r((uid_t)ids->uid, &user, area, size, &has_user) == ERANGE;
        buf_printf(answer, "%s:", has_user ? user.pw_name : "");
        gid_t rightful = rightful_gid(has_user, (gid_t)ids->gid);
        too_small |= getgrgid_r((gid_t)ids->gid, &group, area, size, &has_group) == ERANGE;
        buf_printf(answer, "%s:%u", has_group ? group.gr_name : "", rightful);
        free(area);
    }
}

static void take_name(char **name, const char *found, size_t size, int64_t id)
{
    text_give(name, size ? mem_copy(found, size) : text_format("%" PRId64, id));
}

static void on_looked_up(struct aside *lookup, const char *answer)
{
    struct entry *entry = ENTRY_OF(lookup, lookup);
    struct askers askers = entry->askers;
    size_t user_size = strcspn(answer, ":");
    const char *group = answer + user_size + (answer[user_size] == ':');
    size_t group_size = strcspn(group, ":");
    entry->askers = (struct askers){0};
    entry->rightful_gid =
        group[group_size] ? strtoll(group + group_size + 1, NULL, 10) : entry->identity.gid;
    /* A user who has no name now may have one in a moment. */
    entry->stale_at = user_size ? uv_now(entry->names->loop) + FRESH_MS : 0;
    take_name(&entry->identity.user, answer, user_size, entry->identity.uid);
    take_name(&entry->identity.group, group, group_size, entry->identity.gid);
    VEC_EACH (asker, &askers)
        asker->on_named(asker->context, asker->fd, &entry->identity);
    VEC_FREE(&askers);
}

void names_ask(struct names *names, int64_t uid, int64_t gid, struct asker asker)
{
    struct entry probe = {.names = names, .identity = {uid, gid}};
    struct tree_link *found = tree_find(&names->known, &probe.link);
    struct entry *entry = found ? ENTRY_OF(found, link) : mem_copy(&probe, sizeof probe);
    if (!found) {
        entry->identity.host = text_copy(names->host);
        entry->lookup = (struct aside){names->forks, look_up, on_looked_up};
        tree_add(&names->known, &entry->link);
    }
    if (uv_now(names->loop) < entry->stale_at) {
        asker.on_named(asker.context, asker.fd, &entry->identity);
        return;
    }
    *VEC_ADD(&entry->askers) = asker;
    aside_start(&entry->lookup, names->loop);
}

int64_t names_rightful_gid(const struct identity *named)
{
    return ENTRY_OF(named, identity)->rightful_gid;
}

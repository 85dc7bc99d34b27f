#include "link/names.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "link/aside.h"
#include "link/door.h"

enum { FRESH_MS = 60000, FIRST_AREA = 4096, LARGEST_AREA = 16 << 20 };
enum { KNOWN_WAIT_MS = 500, STRANGER_WAIT_MS = 15000, MOST_ASKERS = 128 };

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
    uv_timer_t patience;
    bool is_late; /* the look-up under way */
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
    for (struct tree_link *link = tree_first(&names->known), *next; link; link = next) {
        struct entry *entry = ENTRY_OF(link, link);
        next = tree_next(link);
        if (entry->lookup.busy)
            continue;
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

/* Some services give these for a name that they do not have. */
static bool is_answer(int status)
{
    return status == 0 || status == ENOENT || status == ESRCH || status == EBADF || status == EPERM;
}

/* The answer is USER:GROUP:RIGHTFUL_GID, in which either name may be empty; or none at all. */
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
        int of_user = getpwuid_r((uid_t)ids->uid, &user, area, size, &has_user);
        buf_printf(answer, "%s:", has_user ? user.pw_name : "");
        gid_t rightful = rightful_gid(has_user, (gid_t)ids->gid);
        int of_group = getgrgid_r((gid_t)ids->gid, &group, area, size, &has_group);
        buf_printf(answer, "%s:%u", has_group ? group.gr_name : "", rightful);
        too_small = of_user == ERANGE || of_group == ERANGE;
        if (!is_answer(of_user) || !is_answer(of_group))
            buf_clear(answer);
        free(area);
    }
}

static void take_name(char **name, const char *found, size_t size, int64_t id)
{
    text_give(name, size ? mem_copy(found, size) : text_format("%" PRId64, id));
}

static void take_answer(struct entry *entry, const char *answer)
{
    size_t user_size = strcspn(answer, ":");
    const char *group = answer + user_size + (answer[user_size] == ':');
    size_t group_size = strcspn(group, ":");
    entry->rightful_gid =
        group[group_size] ? strtoll(group + group_size + 1, NULL, 10) : entry->identity.gid;
    /* A user who has no name now may have one in a moment. */
    entry->stale_at = user_size ? uv_now(entry->names->loop) + FRESH_MS : 0;
    take_name(&entry->identity.user, answer, user_size, entry->identity.uid);
    take_name(&entry->identity.group, group, group_size, entry->identity.gid);
}

static void turn_away(const struct asker *asker)
{
    static const struct error why = {
        ERR_UNREACHABLE, .text = "the name service does not say who you are: tell an admin"};
    door_turn_away(asker->fd, &why);
    if (asker->on_turned_away)
        asker->on_turned_away(asker->context);
}

/* A user who passed under a number would escape the lists and limits that name them. Root must
 * always get in, to make repairs. */
static void answer_askers(struct entry *entry)
{
    struct askers askers = entry->askers;
    entry->askers = (struct askers){0};
    uv_timer_stop(&entry->patience);
    if (!entry->identity.user && entry->identity.uid == 0) {
        take_answer(entry, entry->identity.gid ? "root" : "root:root");
        entry->stale_at = 0;
    }
    VEC_EACH (asker, &askers) {
        if (entry->identity.user)
            asker->on_named(asker->context, asker->fd, &entry->identity);
        else
            turn_away(asker);
    }
    VEC_FREE(&askers);
}

static void on_looked_up(struct aside *lookup, const char *answer)
{
    struct entry *entry = ENTRY_OF(lookup, lookup);
    entry->is_late = false;
    if (*answer)
        take_answer(entry, answer);
    answer_askers(entry);
}

static void on_late(uv_timer_t *patience)
{
    struct entry *entry = ENTRY_OF(patience, patience);
    entry->is_late = true;
    answer_askers(entry);
}

static struct entry *entry_for(struct names *names, int64_t uid, int64_t gid)
{
    struct entry probe = {.names = names, .identity = {uid, gid}};
    struct tree_link *found = tree_find(&names->known, &probe.link);
    if (found)
        return ENTRY_OF(found, link);
    struct entry *entry = mem_copy(&probe, sizeof probe);
    entry->identity.host = text_copy(names->host);
    entry->lookup = (struct aside){names->forks, look_up, on_looked_up};
    uv_timer_init(names->loop, &entry->patience);
    tree_add(&names->known, &entry->link);
    return entry;
}

void names_ask(struct names *names, int64_t uid, int64_t gid, struct asker asker)
{
    struct entry *entry = entry_for(names, uid, gid);
    bool is_known = entry->identity.user;
    bool is_full = entry->askers.count >= MOST_ASKERS; /* each holds a descriptor */
    if (is_known && (is_full || entry->is_late || uv_now(names->loop) < entry->stale_at)) {
        asker.on_named(asker.context, asker.fd, &entry->identity);
        return;
    }
    if (uid && is_full) {
        turn_away(&asker);
        return;
    }
    *VEC_ADD(&entry->askers) = asker;
    if (entry->askers.count == 1)
        uv_timer_start(&entry->patience, on_late,
                       is_known || !uid ? KNOWN_WAIT_MS : STRANGER_WAIT_MS, 0);
    aside_start(&entry->lookup, names->loop);
}

int64_t names_rightful_gid(const struct identity *named)
{
    return ENTRY_OF(named, identity)->rightful_gid;
}
